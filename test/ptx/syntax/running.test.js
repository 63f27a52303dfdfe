// Declarations and operands that compilers seldom write, run on the CPU device.
import { expect, it } from 'vitest';
import { describeEachMode, HEADER } from '../host/modes.js';

const kernel = (name, body) => `
  .entry ${name}(.param .u64 out) {
    .reg .v2 .b32 pair;
    .reg .b64 address;
    ${body}
    ld.param.u64 address, [out];
    st.global.v2.b32 [address], pair;
  }`;

const PTX = `${HEADER}
  .const .u32 grid[][2] = {{1, 2}, {3, WARP_SZ << 1}};
  .global .u8 packed[] = {9, ${Array.from({ length: 8 }, (_, byte) => `0xFF${'00'.repeat(byte)}(generic(grid) + 4)`)}};
  .global .u32 large[80000000];
  ${kernel('indexed', 'ld.const.u32 pair.x, grid[2]; ld.const.u32 pair.y, grid[3];')}
  ${kernel(
    'masked',
    `.reg .b64 byte;
    ${[8, 7, 6, 5, 4, 3, 2, 1].map((at) => `ld.u8 byte, packed[${at}]; bfi.b64 address, byte, address, ${8 * at - 8}, 8;`).join('')}
    ld.u32 pair.x, [address];
    ld.u8 pair.y, [packed];`,
  )}
  ${kernel(
    'far',
    'st.u32 large[79999999], 5; ld.u32 pair.x, [large+319999996]; ld.u32 pair.y, [large];',
  )}`;

describeEachMode(PTX, ['int*'], (run) => {
  it.each([
    ['indexed', [3, 64]],
    ['masked', [2, 9]],
    ['far', [5, 0]],
  ])('kernel %s gives %j', async (name, expected) => {
    const out = new Int32Array(2).fill(-1);
    await run(name, { grid: 1, block: 1 }, out);
    expect([...out]).toEqual(expected);
  });
});
