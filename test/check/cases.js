// How to launch each kernel of ./kernels, and what its corrected twin computes.
//
// A case gets `run(shape, ...arguments)`, the device, and whether the kernel is fixed. It returns
// what was computed and what should have been.
const tabulate = (length, at) => Array.from({ length }, (_, i) => at(i));
const sum = (length, at) => tabulate(length, at).reduce((total, value) => total + value, 0);
const input = (length) => Int32Array.from({ length }, (_, i) => i + 1);
const zeros = (length) => new Int32Array(length);
const one = (block, sharedBytes = 0) => ({ grid: 1, block, sharedBytes });
const blocks = (grid, block) => ({ grid, block });

/** For a kernel whose last parameter is its output. `at(i)` is element i of that. */
function fills(shape, args, length, at, Type = Int32Array) {
  return async ({ run, isFixed }) => {
    const out = new Type(length);
    await run(typeof shape === 'function' ? shape(isFixed) : shape, ...args, out);
    return [out, Type.from(tabulate(length, at))];
  };
}

/** For a kernel that is launched for phase 0 and then for phase 1. */
function inPhases(shape, argumentsOn, length, at) {
  return async ({ run, device }) => {
    const [args, out] = [argumentsOn(device), zeros(length)];
    for (const phase of [0, 1]) await run(shape, phase, ...args, out);
    return [out, tabulate(length, at)];
  };
}

/** For a kernel that writes 7 to 40 elements in the middle of a device array. */
function marksSubarray(shape, args, startOf = () => 16) {
  return async ({ run, device, isFixed }) => {
    const [whole, start] = [device.allocate(Int32Array, 128), startOf(isFixed)];
    await run(shape, ...args, whole.subarray(start, start + 40));
    return [await whole.read(), tabulate(128, (i) => (i >= start && i < start + 40 ? 7 : 0))];
  };
}

/** For a kernel that finds an array in a table of pointers. Only the twin's is still there. */
function followsPointer(at) {
  return async ({ run, device, isFixed }) => {
    const [row, out] = [device.allocate(Int32Array, 32, { name: 'row' }), zeros(32)];
    await device.copy(row, input(32));
    const table = BigUint64Array.of(row.address);
    if (!isFixed) device.free(row);
    await run(one(32), table, out);
    if (isFixed) device.free(row);
    return [out, tabulate(32, at)];
  };
}

const IN = input(1024);
const TILES = blocks([2, 2], [16, 16]);
const upTo = (n) => (n * (n + 1)) / 2;
const blockSum = fills(blocks(2, 128), [IN], 2, (b) => upTo(128 * b + 128) - upTo(128 * b));
const product = (i) => sum(32, (k) => IN[i - (i % 32) + k] * IN[32 * k + (i % 32)]);
const message = () => fills(blocks(2, 1), [zeros(1), zeros(1)], 1, () => 42);

const barriers = {
  sumBeforeLoading: blockSum,
  sumWithoutSteps: blockSum,
  matmulReadsEarly: fills(TILES, [32, IN], 1024, product),
  matmulRefillsEarly: fills(TILES, [32, IN], 1024, product),
  transpose: fills(TILES, [32, IN], 1024, (i) => IN[32 * (i % 32) + (i >> 5)]),
  scanInPlace: fills(one(128), [IN], 128, (i) => upTo(i + 1)),
  stencilHalo: fills(blocks(2, 64), [IN], 128, (i) => 3 * (i + 2)),
  histogramCountsEarly: fills(blocks(2, 128), [IN], 64, () => 4),
  histogramMergesEarly: fills(blocks(2, 128), [IN], 64, () => 4),
  broadcast: fills(blocks(2, 64), [IN], 128, (i) => i % 64),
  twoSums: fills(one(128), [IN], 128, () => sum(128, (i) => i * (i + 1))),
  async reverseInGlobalMemory({ run }) {
    const values = input(100);
    await run(one(100), values);
    return [values, input(100).reverse()];
  },
  twoDynamicArrays: fills(one(64, 512), [IN], 64, (i) => i + 1 + 10 * (64 - i)),
};

const warps = {
  lastWarpOfSum: fills(one(64), [IN], 1, () => upTo(64)),
  rotateLanes: fills(one(32), [IN], 32, (i) => IN[(i + 2) % 32]),
  voteAsBarrier: fills(one(32), [IN], 32, () => 2),
  warpBarrierForBlock: fills(one(64), [IN], 64, (i) => 64 - i),
  maskTooNarrow: fills(one(32), [IN], 32, (i) => IN[i ^ 16]),
  tileTooNarrow: fills(one(64), [IN], 64, (i) => IN[i ^ 15]),
};

const nibble = (i) => IN[i] % 16;
const channel = (i) => (i < 192 ? IN[Math.floor(i / 3)] + 100 * (i % 3) : 0);

const bytes = {
  bitmap: fills(blocks(2, 64), [IN], 4, () => 0x55555555, Uint32Array),
  packNibbles: fills(one(64), [IN], 32, (i) => nibble(2 * i) + 16 * nibble(2 * i + 1), Uint8Array),
  paintPixels: fills(one(64), [IN], 193, channel, Uint8Array),
  halvesOfWord: fills(one(64), [IN], 64, (i) => i + 1, Uint16Array),
  bitFields: fills(one(64), [IN], 64, (i) => nibble((i >> 1) + 32 * (i % 2)), Uint8Array),
  findAny: fills(blocks(4, 64), [IN], 1, () => 1),
  everyThreadSetsScale: fills(blocks(2, 64), [IN], 128, (i) => IN[i >> 6] * IN[i]),
};

const acrossBlocks = {
  lostUpdate: fills(blocks(8, 32), [IN], 1, () => upTo(8)),
  scatterAdd: fills(blocks(4, 64), [IN], 64, () => 4),
  testThenSet: fills(blocks(4, 64), [IN], 1, () => 256, Float32Array),
  smoothInPlace: fills(blocks(4, 64), [input(258)], 256, (i) => 3 * (i + 2)),
  blockBarrierForGrid: inPhases(
    blocks(4, 64),
    () => [IN, zeros(256)],
    256,
    (i) => (256 - i) ** 2,
  ),
  clearThenAdd: fills(blocks(4, 64), [IN], 1, () => upTo(256)),
  indexWithoutBlock: fills(blocks(2, 64), [IN], 128, (i) => 2 * IN[i]),
  strideOfOneBlock: fills(blocks(2, 64), [1000, IN], 1000, (i) => IN[i]),
  heightForWidth: fills(blocks([4, 2], [8, 8]), [32, 16, IN], 512, (i) => IN[i]),
  countInVariable: fills(blocks(2, 32), [IN], 1, () => upTo(63)),
};

const fences = {
  flagWithoutRelease: message(),
  flagWithoutAcquire: message(),
  fenceOfOneBlock: message(),
  flagBetweenWarps: fills(one(64), [IN], 1, () => 42),
  lockWithoutFences: fills(blocks(8, 32), [zeros(1), IN], 1, () => upTo(8)),
  wrongLock: fills(blocks(8, 32), [zeros(8), IN], 1, () => upTo(8)),
  lastBlockWithoutFence: fills(blocks(8, 32), [new Uint32Array(1), zeros(8), IN], 1, () => 36),
  lastBlockWithoutBarrier: fills(blocks(4, 64), [new Uint32Array(1), zeros(256), IN], 1, () =>
    upTo(256),
  ),
};

const roomForZero = (isFixed) => one(50, 4 * (isFixed ? 51 : 50));
const roomForPadding = (isFixed) => one([8, 8], 4 * 8 * (isFixed ? 9 : 8));

const bounds = {
  sharedByOne: fills(one(32), [32, IN], 32, () => 1),
  sharedByRow: fills(one([8, 8]), [IN], 64, (i) => (i < 8 ? 0 : IN[i % 8] * IN[i - 8])),
  sharedBeforeStart: fills(one(64), [IN], 64, () => 1),
  sharedThroughPointer: fills(one(64), [IN], 64, (i) => (i < 63 ? 2 * i + 3 : 0)),
  dynamicByOne: fills(roomForZero, [IN], 50, (i) => i),
  dynamicByRow: fills(roomForPadding, [IN], 64, (i) => IN[8 * (i % 8) + (i >> 3)]),
  localByOne: fills(one(10), [20, IN], 10, () => 2),
  localByRow: fills(one(16), [IN], 16, (i) => i + 1),
  noTestOfIndex: fills(blocks(2, 64), [100, IN], 100, (i) => 2 * IN[i]),
  argumentByOne: fills(blocks(2, 64), [100, input(100)], 100, (i) => (i < 99 ? 1 : 0)),
  argumentByRow: fills(one([6, 6]), [6, input(36)], 36, (i) => IN[i < 30 ? i + 6 : i]),
  argumentBeforeStart: fills(one(64), [input(64)], 64, () => 1),
  vectorPastEnd: fills(one(32), [30, input(30)], 8, (i) => (i < 7 ? 16 * i + 10 : 0)),
  subarrayByOne: marksSubarray(one(64), [40]),
  subarrayBeforeStart: marksSubarray(one(64), [40]),
  readFreed: followsPointer((i) => i + 1),
  writeFreed: followsPointer((i) => i),
};

const garbage = (device, length) => device.allocate(Int32Array, length, { zero: false });

const unwritten = {
  binsNeverCleared: fills(one(64), [IN], 64, () => 1),
  tailNeverPadded: fills(blocks(2, 64), [100, IN], 2, (b) => (b ? upTo(100) - upTo(64) : upTo(64))),
  absentWarps: fills(one(128), [IN], 1, () => upTo(128)),
  haloNeverLoaded: fills(one(64, 4 * 65), [IN], 64, (i) => 2 * i + 3),
  async addToGarbage({ run, device }) {
    const totals = garbage(device, 128);
    await run(blocks(2, 64), IN, totals);
    return [await totals.read(), input(128)];
  },
  async partlyCopied({ run, device, isFixed }) {
    const [copied, out, length] = [garbage(device, 128), zeros(128), isFixed ? 128 : 127];
    await device.copy(copied.subarray(0, length), input(length));
    await run(blocks(2, 64), copied, out);
    return [out, input(128)];
  },
  borderNeverWritten: inPhases(
    blocks(2, 64),
    (device) => [garbage(device, 128)],
    128,
    (i) => i,
  ),
};

const recordByte = (i) => [1, IN[Math.floor(i / 5)], 0, 0, 0][i % 5];

const alignment = {
  vectorsOfOddRows: fills(one(32), [6, IN], 32, (i) => 24 * i + 10),
  packedRecords: fills(one(32), [IN], 160, recordByte, Uint8Array),
  doublesAfterInts: fills(one(33, 512), [33, IN], 33, () => 34),
  vectorsOfSubarray: marksSubarray(one(20), [], (isFixed) => (isFixed ? 16 : 17)),
};

const afterBranches = (i) => (i < 32 ? i - 64 : i < 64 ? 64 - i : i === 64 ? 32 : 1);

const divergence = {
  barrierInEachBranch: fills(one(64), [IN], 97, afterBranches),
  barrierUnderTestOfIndex: fills(one(64), [50, IN], 64, (i) => Math.max(50 - i, 0)),
  barrierInUnevenLoop: fills(one(64), [100, IN], 1, () => upTo(100)),
};

export const cases = {
  ...barriers,
  ...warps,
  ...bytes,
  ...acrossBlocks,
  ...fences,
  ...bounds,
  ...unwritten,
  ...alignment,
  ...divergence,
};
