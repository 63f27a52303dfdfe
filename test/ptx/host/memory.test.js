// What the host lends a translated kernel: its heap, its scratch memory and its shared window.
import { expect, test } from 'vitest';
import { runNode } from '../../support/child.js';
import { expectError } from '../../support/expectations.js';
import { call, describeEachMode, HEADER } from './modes.js';

const kernel = (name, body, directives = '') => `
  .visible .entry ${name}(.param .u64 list, .param .u64 size) ${directives} {
    .reg .b32 %thread, %r;
    .reg .b64 %slot, %size, %block;
    ld.param.u64 %slot, [list];
    ld.param.u64 %size, [size];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %slot, %thread, 8, %slot;
    ${body}
    ret;
  }`;

const PTX = `${HEADER}
  ${kernel('take', `${call('malloc', [[64, '%size']], [64, '%block'])} st.global.u64 [%slot], %block;`)}
  ${kernel('mark', 'ld.global.u64 %block, [%slot]; st.u32 [%block], %thread;')}
  ${kernel('read', 'ld.global.u64 %block, [%slot]; ld.u32 %r, [%block]; st.global.u32 [%slot], %r;')}
  ${kernel('give', `ld.global.u64 %block, [%slot]; ${call('free', [[64, '%block']])}`)}
  ${kernel('fixed', 'st.global.u64 [%slot], 1;', '.reqntid 4, 2')}
  ${kernel(
    'largeLocals',
    `.local .align 8 .b8 frame[500000];
    .shared .align 8 .b8 tile[8192];
    mov.u64 %block, frame;
    add.u64 %block, %block, %size;
    st.local.u32 [%block], %thread;
    bar.sync 0;
    ld.local.u32 %r, [%block];
    mov.u64 %block, tile;
    mad.wide.u32 %block, %thread, 8, %block;
    st.volatile.shared.u32 [%block], %r;
    ld.volatile.shared.u32 %r, [%block];
    st.global.u32 [%slot], %r;`,
  )}`;
const PARAMS = ['unsigned long long*', 'unsigned long long'];

describeEachMode(PTX, PARAMS, (run) => {
  const shape = { grid: 1, block: 40 };
  const lowWords = (list) => Array.from(list, (word) => Number(word & 0xffffffffn));
  const threads = (length) => Array.from({ length }, (_, thread) => thread);

  test('blocks from malloc are aligned, outlive their launch, and are freed once', async () => {
    const blocks = new BigUint64Array(40);
    await run('take', shape, blocks, 4n);
    expect(blocks.filter((block) => block === 0n || block % 16n !== 0n)).toHaveLength(0);
    await run('mark', shape, blocks, 0n);
    const marks = blocks.slice();
    await run('read', shape, marks, 0n);
    expect(lowWords(marks)).toEqual(threads(40));
    await run('give', shape, blocks, 0n);
    await expectError(() => run('give', shape, blocks, 0n), 'ERR_KERNEL_FAULT', /already freed/);
  });

  test('malloc gives null for too much, and free takes null', async () => {
    const blocks = new BigUint64Array(40).fill(1n);
    await run('take', shape, blocks, 2n ** 63n);
    expect(blocks).toEqual(new BigUint64Array(40));
    await run('give', shape, blocks, 0n);
  });

  test('a kernel that requires a block shape refuses any other', async () => {
    const list = new BigUint64Array(8);
    const launch = (block) => run('fixed', { grid: 1, block }, list, 0n);
    const message = /requires a block of \(4, 2, 1\) threads, but got \(2, 4, 1\)/;
    await expectError(() => launch([2, 4]), 'ERR_INVALID_ARGUMENT', message);
    await launch([4, 2]);
    expect(lowWords(list)).toEqual([1, 1, 1, 1, 0, 0, 0, 0]);
  });

  test('each of 1,024 threads has nearly as much local memory as on a GPU', async () => {
    for (const block of [1024, 2, 1024]) {
      const list = new BigUint64Array(block);
      await run('largeLocals', { grid: 1, block }, list, 499_996n);
      expect(lowWords(list)).toEqual(threads(block));
    }
  });
});

test('with little address space, small blocks run and large ones lack memory', async ({ skip }) => {
  skip(process.env.LD_PRELOAD !== undefined, 'a sanitizer or a stand-in needs far more');
  const program = `
    import { getDevice, registerModule } from 'gpu-offload';
    const device = getDevice('cpu');
    const module = registerModule({ images: [Buffer.from(process.argv[1])] });
    const kernel = module.kernel('largeLocals', { params: ${JSON.stringify(PARAMS)} });
    const launch = (block) => device.launch(kernel, { grid: 1, block }, new BigUint64Array(block), 0n);
    await launch(2);
    const arrays = [];
    try {
      for (;;) arrays.push(device.allocate(Uint8Array, 200 << 20, { zero: false }));
    } catch {
      device.free(arrays.pop());
    }
    console.log(await launch(1024).catch(({ code, message }) => code + ': ' + message));
    arrays.forEach((array) => device.free(array));
    await device.trim();
    await launch(1024);`;
  const { status, stdout, stderr } = await runNode(['--input-type=module', '-e', program, PTX], {
    ulimit: `-v ${4e9 / 1024}`,
  });
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/^ERR_OUT_OF_MEMORY: .* kernel largeLocals\. Use a smaller block/);
});
