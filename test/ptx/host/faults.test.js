// A fault in translated PTX names its block, its thread and its line.
import { describe, expect, test } from 'vitest';
import { expectError } from '../../support/expectations.js';
import { call, describeEachMode, HEADER, text } from './modes.js';

const SHARED_BYTES = 1024;
const OVERRUN = `it used more dynamic shared memory than the launch's sharedBytes, which is ${SHARED_BYTES}`;
const invalid = (address) => `it used the invalid address 0x${address.toString(16)}`;

const ACCESSES = {
  Load: [4, (space) => `ld${space}.u32 %v0, [%address];`],
  Store: [4, (space) => `st${space}.u32 [%address], %thread;`],
  WideLoad: [16, (space) => `ld${space}.v4.u32 {%v0, %v1, %v2, %v3}, [%address];`],
  WideStore: [16, (space) => `st${space}.v4.u32 [%address], {%v0, %v1, %v2, %thread};`],
  Atomic: [4, (space) => `atom${space}.add.u32 %v0, [%address], 1;`],
};

/** Neighbouring threads use neighbouring elements, and the victim's is the first past the end. */
const overrunning = (size) => `
  mul.wide.u32 %far, %victim, ${size};
  mov.u64 %address, dynamic;
  add.u64 %address, %address, ${SHARED_BYTES};
  sub.u64 %address, %address, %far;
  mad.wide.u32 %address, %thread, ${size}, %address;`;

// How the threads of a block find their addresses. `guard` limits the access to some of them.
const PATTERNS = {
  shared: { space: '.shared', prepare: overrunning, cause: () => OVERRUN },
  generic: {
    space: '',
    prepare: (size) => `${overrunning(size)} cvta.shared.u64 %address, %address;`,
    cause: () => OVERRUN,
  },
  adjacent: {
    space: '.global',
    prepare: (size) => `mad.wide.u32 %address, %thread, ${size}, %bad;`,
    guard: '@%isFromVictim',
    cause: (bad, victim, size) => invalid(bad + victim * size),
  },
  uniform: {
    space: '.global',
    prepare: () => 'mov.u64 %address, %bad;',
    guard: '@%isFromVictim',
    cause: invalid,
  },
  // Thread 1 has the bad address too, but sits this access out.
  scattered: {
    space: '.global',
    prepare: (size) => `
      mad.wide.u32 %address, %thread, ${size}, %out;
      selp.u64 %address, %bad, %address, %isVictim;
      setp.eq.u32 %p, %thread, 1;
      selp.u64 %address, %bad, %address, %p;`,
    guard: '@!%p',
    cause: invalid,
  },
};

const accessCases = Object.entries(PATTERNS).flatMap(([pattern, { space, guard = '', ...rest }]) =>
  Object.entries(ACCESSES).map(([kind, [size, access]]) => ({
    name: pattern + kind,
    prepare: rest.prepare(size),
    failing: `${guard} ${access(space)}`,
    cause: (bad, victim) => rest.cause(bad, victim, size),
  })),
);

/** Only the victim goes on to the statement. */
const alone = (name, failing, cause) => ({
  name,
  prepare: '@!%isVictim bra done;',
  failing,
  cause: (bad) => (typeof cause === 'string' ? cause : cause(bad)),
});

const CASES = [
  ...accessCases,
  alone('trapping', 'trap;', 'it called __trap()'),
  alone(
    'wildFormat',
    call(
      'vprintf',
      [
        [64, '%bad'],
        [64, '%out'],
      ],
      [32, '%v0'],
    ),
    invalid,
  ),
  alone(
    'wildFree',
    call('free', [[64, '%out']]),
    'it freed an address that malloc did not return, or that was already freed',
  ),
  ...[0x7ffffff0, 0xfffffff0].map((address) => ({
    name: `wildShared${address}`,
    prepare: `mov.u32 %v1, dynamic; selp.u32 %v1, ${address}, %v1, %isVictim;`,
    failing: 'st.shared.u32 [%v1], %thread;',
    cause: () => `it used the invalid shared address 0x${address.toString(16)}`,
  })),
];

const kernel = (name, body) => `
  .visible .entry ${name}(.param .u64 out, .param .u64 bad, .param .u32 victim) {
    .reg .pred %p, %isVictim, %isFromVictim;
    .reg .b32 %thread, %victim, %x, %y, %v<4>;
    .reg .b64 %out, %bad, %address, %far;
    .loc 1 1 0
    ld.param.u64 %out, [out];
    ld.param.u64 %bad, [bad];
    ld.param.u32 %victim, [victim];
    mov.u32 %x, %tid.x;
    mov.u32 %y, %tid.y;
    mov.u32 %thread, %ntid.x;
    mad.lo.u32 %thread, %y, %thread, %x;
    setp.eq.u32 %isVictim, %thread, %victim;
    setp.ge.u32 %isFromVictim, %thread, %victim;
    mov.u32 %v0, 0; mov.u32 %v1, 0; mov.u32 %v2, 0; mov.u32 %v3, 0;
    mov.u32 %x, %ctaid.x;
    mov.u32 %y, %ctaid.y;
    ${body}
  done:
    ret;
  }`;

/** Block (2, 1) fails at line 7, between two sound stores on other lines. */
const failingKernel = (name, prepare, failing) =>
  kernel(
    name,
    `mad.lo.u32 %x, %y, 4, %x;
    setp.ne.u32 %p, %x, 6;
    @%p bra done;
    st.global.u32 [%out], %thread;
    ${prepare}
    .loc 1 7 0
    ${failing}
    .loc 1 8 0
    st.global.v4.u32 [%out], {%v0, %v1, %v2, %v3};`,
  );

const assertion = [
  [64, '%address'],
  [64, '%far'],
  [32, 12],
  [64, '%far'],
  [64, 1],
];

const PTX = `${HEADER}
  .file 1 "/home/user/faults.cu"
  .extern .func __assertfail(
    .param .b64 text, .param .b64 file, .param .b32 line, .param .b64 caller, .param .b64 size);
  .extern .shared .align 16 .b8 dynamic[];
  ${text('expression', 'n < 3')}
  ${text('fileName', 'checks.cuh')}

  .func (.param .b32 result) descend(.param .b32 depth) {
    .reg .b32 %depth;
    .loc 1 20 0
    ld.param.b32 %depth, [depth];
    ${call('descend', [[32, '%depth']], [32, '%depth'])}
    add.u32 %depth, %depth, 1;
    st.param.b32 [result], %depth;
    ret;
  }

  ${CASES.map(({ name, prepare, failing }) => failingKernel(name, prepare, failing)).join('\n')}
  ${failingKernel(
    'asserting',
    '@!%isVictim bra done; cvta.global.u64 %address, expression; cvta.global.u64 %far, fileName;',
    call('__assertfail', assertion),
  )}
  ${failingKernel('endless', '@!%isVictim bra done;', call('descend', [[32, 0]], [32, '%v0']))}
  ${failingKernel('omitted', '@!%isVictim bra done;', 'bar.warp.sync 1;')}
  ${failingKernel('crossed', '@%isVictim bra warp; bar.sync 0; bra done; warp:', 'bar.warp.sync 0xffffffff;')}
  ${failingKernel('twoBarriers', 'setp.lt.u32 %p, %thread, 32; selp.u32 %v1, 1, 2, %p;', 'barrier.sync %v1, 64;')}
  ${kernel(
    'abandonedVoting',
    `mov.u64 %far, %clock64;
    add.u64 %far, %far, %bad;
    mad.wide.u32 %address, %x, 4, %out;
    st.volatile.global.u32 [%address], 1;
    setp.eq.u32 %isVictim, %x, 0;
  voting:
    ld.volatile.global.u32 %v0, [%out+4];
    mov.u64 %address, %clock64;
    setp.ne.u32 %p, %v0, 0;
    setp.ge.or.u64 %p, %address, %far, %p;
    and.pred %p, %p, %isVictim;
    .reg .pred %any;
    bar.red.or.pred %any, 0, %p;
    @!%any bra voting;
    trap;`,
  )}
  ${kernel(
    'abandoned',
    `setp.eq.u32 %p, %x, 0;
    @!%p bra waiting;
    mov.u64 %far, %clock64;
    add.u64 %far, %far, %bad;
  lingering:
    ld.volatile.global.u32 %v0, [%out];
    mov.u64 %address, %clock64;
    setp.eq.u32 %p, %v0, 0;
    setp.lt.and.u64 %p, %address, %far, %p;
    @%p bra lingering;
    trap;
  waiting:
    st.volatile.global.u32 [%out], 1;
    ld.volatile.global.u32 %v0, [%out+4];
    setp.eq.u32 %p, %v0, 0;
    @%p bra waiting;`,
  )}`;

// Each has a block shape, its victim's number and that thread's index.
const VICTIMS = [
  [[64, 1], 37, '(37, 0, 0)'],
  [[64, 1], 31, '(31, 0, 0)'],
  [[16, 4], 50, '(2, 3, 0)'],
  [[8, 6], 29, '(5, 3, 0)'],
];
const UNMAPPED = 0x2000;

describeEachMode(PTX, ['int*', 'unsigned long long', 'unsigned'], (run) => {
  async function messageOf(name, block, victim, bad = UNMAPPED) {
    const shape = { grid: [4, 3], block, sharedBytes: SHARED_BYTES };
    const launch = () => run(name, shape, new Int32Array(256), BigInt(bad), victim);
    return (await expectError(launch, 'ERR_KERNEL_FAULT')).message;
  }
  const failure = (name, thread) => `Kernel ${name} failed in block (2, 1, 0), thread ${thread}: `;

  describe.each(VICTIMS)('in a block of %j, for thread %i,', (block, victim, thread) => {
    test.each(CASES)('$name names its place', async ({ name, cause }) => {
      expect(await messageOf(name, block, victim)).toBe(
        `${failure(name, thread)}${cause(UNMAPPED, victim)}. It was at faults.cu:7.`,
      );
    });

    test('an assertion names its own line, once', async () => {
      expect(await messageOf('asserting', block, victim)).toBe(
        `${failure('asserting', thread)}an assertion failed at checks.cuh:12: n < 3.`,
      );
    });

    test('recursion without end overflows the stack', async () => {
      expect(await messageOf('endless', block, victim)).toBe(
        `${failure('endless', thread)}its stack overflowed. It was at faults.cu:20.`,
      );
    });

    test('a warp function must name its caller', async () => {
      expect(await messageOf('omitted', block, victim)).toBe(
        `${failure('omitted', thread)}it is lane ${victim % 32} of its warp, but called a warp ` +
          'function with the mask 0x1, which omits it. It was at faults.cu:7.',
      );
    });
  });

  test.each([
    ['null', 0n],
    ['beyond any that exists', 0x1234n << 48n],
  ])('the thread is found when the address is %s', async (_, bad) => {
    // The processor may not report such an address, and only some accesses leave it in the trail.
    const causes = ['it used a null, misaligned or invalid address', invalid(bad)];
    for (const name of Object.keys(ACCESSES).map((kind) => `scattered${kind}`)) {
      expect(await messageOf(name, 64, 37, bad)).toBeOneOf(
        causes.map((cause) => `${failure(name, '(37, 0, 0)')}${cause}. It was at faults.cu:7.`),
      );
    }
  });

  test.each([
    ['crossed', /thread \(37, 0, 0\): it waits for the lanes 0x\w+ of its warp .* never be met/],
    ['twoBarriers', /thread \(0, 0, 0\): it waits at a barrier that can never be met/],
  ])('%s is an error, not a hang', async (name, cause) => {
    const message = await messageOf(name, 64, 37);
    expect(message).toMatch(cause);
    expect(message).toMatch(/block \(2, 1, 0\).* It was at faults\.cu:7\.$/);
  });

  // Block 0 fails once block 1 waits for it, or after a second if no other core runs that one.
  test.each([
    ['abandoned', 1],
    ['abandonedVoting', 32],
  ])('a block that waits for a failed one is given up: %s', async (name, block) => {
    const launch = () => run(name, { grid: 2, block }, new Int32Array(2), 10n ** 9n, 0);
    await expectError(launch, 'ERR_KERNEL_FAULT', /block \(0, 0, 0\).*__trap/);
  });

  test('the device lives on', async () => {
    await messageOf('scatteredStore', 64, 37);
    const out = new Int32Array(64);
    await run('scatteredStore', { grid: [4, 3], block: 64 }, out, 0n, 64);
    expect([...out.subarray(4)]).toEqual(Array.from({ length: 60 }, (_, i) => i + 4));
  });
});
