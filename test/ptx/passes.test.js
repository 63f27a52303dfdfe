// What the translator makes of a kernel. Other tests check the results; these check the speed-ups.
import { describe, expect, test } from 'vitest';
import { PASSES } from '../../dist/ptx/passes/index.js';
import { translate } from '../../dist/ptx/translate.js';

/** The body finds its thread in %t, its place in the grid in %i, and the address of x[i] in %at. */
function translated(body, options = {}) {
  const ptx = `.version 8.0 .target sm_80 .address_size 64
    .visible .entry k(.param .u64 x, .param .u32 n) {
      .reg .b32 %t, %i, %n, %r<9>; .reg .b64 %x, %at, %d<3>; .reg .pred %p<3>;
      .shared .align 4 .b8 tile[4096];
      ld.param.u64 %x, [x]; ld.param.u32 %n, [n];
      mov.u32 %t, %tid.x; mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mad.lo.u32 %i, %r0, %r1, %t;
      mad.wide.s32 %at, %i, 4, %x;
      ${body}
      ret;
    }`;
  const kernels = [{ name: 'k', symbol: 'k' }];
  const {
    text,
    dump,
    kernels: [kernel],
  } = translate({ ptx, label: 'k.ptx', kernels, vectorBytes: 64, ...options });
  return { text, dump, ...kernel };
}

const STORE = 'st.global.u32 [%at], %r2;';
const SHUFFLE = `shfl.sync.down.b32 %r2, %t, 1, 31, -1; ${STORE}`;
const under = (condition, body) => `${condition}; @%p0 bra SKIP; ${body} SKIP:`;
const swapping = (exit, next) => `ld.global.u32 %r2, [%x];
  RETRY: atom.global.cas.b32 %r3, [%x], %r2, %t; setp.${exit}.u32 %p0, %r3, %r2; ${next} @%p0 bra RETRY;`;
const counted = (body) => `mov.u32 %r4, 0;
  TURN: atom.global.add.u32 %r2, [%x], 1; ${under('setp.ge.u32 %p0, %r2, 9', body)}
  add.u32 %r4, %r4, 1; setp.lt.u32 %p1, %r4, %n; @%p1 bra TURN;`;

test.each([
  ['plain arithmetic', `mov.u32 %r2, 1; ${STORE}`, 'vectors'],
  [
    'a barrier after some threads have left',
    'setp.ge.u32 %p0, %i, %n; @%p0 ret; bar.sync 0;',
    'vectors',
  ],
  [
    'a barrier that leaving threads pass by',
    `setp.ge.u32 %p0, %i, %n; @%p0 bra OUT; bar.sync 0; ret; OUT: ${STORE}`,
    'vectors',
  ],
  ['a loop of compare-and-swap', swapping('ne', 'mov.u32 %r2, %r3;'), 'vectors'],
  ['a counted loop that branches on an atomic', counted(STORE), 'vectors'],
  ['a shuffle', SHUFFLE, 'warp vectors'],
  ['a volatile access', 'st.volatile.global.u32 [%at], 1;', 'warp vectors'],
  [
    'a shuffle in the first warp',
    `${under('setp.gt.u32 %p0, %t, 31', SHUFFLE)} bar.sync 0;`,
    'warp vectors',
  ],
  [
    'a shuffle in one warp of the grid',
    `shr.u32 %r3, %i, 5; ${under('setp.ne.u32 %p0, %r3, %n', SHUFFLE)} bar.sync 0;`,
    'warp vectors',
  ],
  [
    'a shuffle that the other lanes will never join',
    `${under('setp.gt.u32 %p0, %t, 15', SHUFFLE)} ${STORE}`,
    'warp vectors',
  ],
  [
    'a shuffle that the other lanes may yet join',
    `${under('setp.gt.u32 %p0, %t, 15', SHUFFLE)} ${SHUFFLE}`,
    'interpreter',
  ],
  [
    'a barrier in some lanes',
    `${under('setp.ge.u32 %p0, %i, %n', 'bar.sync 0;')} ${STORE}`,
    'interpreter',
  ],
  ['a named barrier', 'bar.sync 1, 64;', 'interpreter'],
  ['a lock', swapping('ne', ''), 'interpreter'],
  ['a loop that waits for a change', swapping('eq', 'mov.u32 %r2, %r3;'), 'interpreter'],
  ['a loop whose count an atomic steers', counted(`${STORE} sub.u32 %r4, %r4, 1;`), 'interpreter'],
])('%s takes its path', (_, body, name) => {
  expect(translated(body).path.name).toBe(name);
});

test('a kernel past the compile budget is a table, whose handlers do not grow with it', () => {
  const chain = (length) =>
    translated(
      `${'ld.global.u32 %r3, [%at]; mad.lo.u32 %r2, %r2, %r3, %t;'.repeat(length)} ${STORE}`,
    );
  const [small, large, larger] = [100, 2000, 8000].map(chain);
  expect([small, large, larger].map(({ path }) => path.name)).toEqual([
    'vectors',
    'interpreter',
    'interpreter',
  ]);
  expect(large.path.reason).toMatch(/too large/);
  const handlers = ({ text }) => text.match(/OFFLOAD_HANDLER/g).length;
  expect(handlers(larger)).toBe(handlers(large));
  // Registers that live within a block share their slots.
  expect(Number(/invariants, (\d+)/.exec(larger.text)[1])).toBeLessThan(8192);
});

describe('vector code', () => {
  const load = (index) =>
    translated(`${index}; mad.wide.s32 %d0, %r3, 4, %x; ld.global.u32 %r2, [%d0]; ${STORE}`).text;

  test.each([
    ['i + n', 'add.u32 %r3, %i, %n', /loadSome/],
    [
      '(t & 15) | n << 4',
      'and.b32 %r3, %t, 15; shl.b32 %r4, %n, 4; or.b32 %r3, %r3, %r4',
      /loadSome/,
    ],
    ['3 * i', 'mul.lo.u32 %r3, %i, 3', /loadStrided<u32, 1, 16, 12>/],
    ['t >> 5', 'shr.u32 %r3, %t, 5', /= read<u32>\(at/],
  ])('reads x[%s] with no gather', (_, index, access) => {
    expect(load(index)).toMatch(access);
    expect(load(index)).not.toContain('gather');
  });

  test('gathers x[i * n]', () => expect(load('mul.lo.u32 %r3, %i, %n')).toContain('gather<u32'));

  test('has a second version with wider gangs, unless that would gather more', () => {
    expect(load('mov.u32 %r3, %i')).toContain('gangsOf32');
    expect(load('shr.u32 %r3, %t, 4')).not.toContain('gangsOf32');
  });

  test('compares an index with a bound by scalars first', () => {
    const { text } = translated(`setp.ge.s32 %p0, %i, %n; @%p0 ret; ${STORE}`);
    expect(text).toMatch(/\? 0u : .* \? ~0u : maskOf/);
  });

  test('runs the blocks of a grid-stride loop together, a turn at a time', () => {
    const loop = (stride) =>
      translated(`${stride}; TURN: mad.wide.s32 %at, %i, 4, %x; ${STORE}
        add.u32 %i, %i, %r3; setp.lt.s32 %p0, %i, %n; @%p0 bra TURN;`).text;
    expect(loop('mov.u32 %r3, %nctaid.x; mul.lo.u32 %r3, %r3, %r1')).toMatch(
      /kInBatches = true[^]*turns\.pause/,
    );
    expect(loop('mov.u32 %r3, %r1')).not.toMatch(/kInBatches = true|turns\.pause/);
  });

  test("keeps a reduction's counter once for the block, and passes over its idle gangs", () => {
    const { text } = translated(`mov.u32 %r3, %r1;
      TURN: bar.sync 0; ${under('setp.ge.u32 %p0, %t, %r3', STORE)}
      shr.u32 %r3, %r3, 1; setp.ne.u32 %p1, %r3, 0; @%p1 bra TURN;`);
    expect(text).toMatch(/isIdle &= \(u32\)gang->x >= \(u32\)(r\d+);[^]*\1_common = \1;/);
  });

  test('leaves one trail for the shared accesses from a 64-bit base', () => {
    const trails = (between) =>
      translated(`mov.u64 %d0, tile; mad.wide.s32 %d1, %t, 4, %d0;
        ld.shared.u32 %r3, [%d1]; ${between} ld.shared.u32 %r4, [%d1+64];
        add.u32 %r2, %r3, %r4; ${STORE}`).text.match(/launch\.shared.*\n(work->trail|leave)/g);
    expect(trails('').length).toBe(trails('add.u64 %d1, %d1, 4;').length / 2);
  });

  test('permutes for a shuffle whose pattern is known', () => {
    expect(translated(SHUFFLE).text).toContain('permute<1, 2, 3,');
  });
});

test('each pass can be dumped', () => {
  const headings = (dumps) => translated(SHUFFLE, { dumps }).dump.match(/(?<=^; k after ).*/gm);
  expect(headings(['all'])).toEqual(PASSES.map(([name]) => name));
  expect(headings(['order-blocks'])).toEqual(['order-blocks']);
  expect(translated(SHUFFLE, { dumps: ['plan-vectors'] }).dump).toMatch(
    /%at#\d+ = .* ; \+ \{0,4,8,/,
  );
});

test('a special register that the CPU device lacks refuses only a kernel that uses its value', () => {
  expect(translated('mov.u32 %r2, %envreg1;').refusal).toBeUndefined();
  expect(translated(`mov.u32 %r2, %envreg1; ${STORE}`).refusal).toMatchObject({
    code: 'ERR_UNSUPPORTED',
    message: expect.stringContaining('a barrier for the whole grid at line 8 of the PTX'),
  });
});

test('shared memory that cannot have its alignment is refused', () => {
  const { refusal } = translated('.shared .align 16384 .b8 far[4]; st.shared.u32 [far], %t;');
  expect(refusal.message).toContain('shared memory that is aligned to 16384 bytes');
});
