// Runs many small cases of hand-written PTX as one kernel, since each compile is slow.
//
// A case has slots, each with a cell of 16 bytes for each thread, and then its own memory:
// - `inputs` fills the first slots. Each is an array of BigInts or numbers, one for each thread.
// - `outputs` says how many slots follow those. `check` gets them, and the memory.
// - `memory` holds the bytes at %memory. With `inShared`, the body finds them at %shared.
// - `body` may use %t for its thread, %r<32>, %h<16>, %d<24> and %p<4>.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { registerModule } from 'gpu-offload';
import { describeEachDevice, isFullCuda } from '../../../support/devices.js';
import { scratchFolder } from '../../../support/scratch.js';

export const THREADS = 64;
const SLOT_BYTES = 16 * THREADS;
const SHARED_BYTES = 8192;

export const range = (length, make = (i) => i) => Array.from({ length }, (_, i) => make(i));
export const eachThread = (make) => range(THREADS, make);

/** The thread's cell in a slot. */
export const cell = (slot, offset = 0) => `[%cell+${slot * SLOT_BYTES + offset}]`;

const TYPES = { '%h': 'b16', '%r': 'b32', '%d': 'b64' };
const eachRegister = (registers, line) =>
  registers.map((name, i) => line(name, TYPES[name.slice(0, 2)], i)).join('\n');

/** These move each register from or to a slot of its own. */
export const load = (slot, ...registers) =>
  eachRegister(registers, (name, type, i) => `ld.global.${type} ${name}, ${cell(slot + i)};`);
export const store = (slot, ...registers) =>
  eachRegister(registers, (name, type, i) => `st.global.${type} ${cell(slot + i)}, ${name};`);

export const storePredicate = (slot, name) => `selp.u32 %r31, 1, 0, ${name};${store(slot, '%r31')}`;

const mirror = (bytes, label, move) => `
  bar.sync 0;
  shl.b32 %r0, %t, 2;
  ${label}:
  cvt.u64.u32 %d0, %r0;
  add.u64 %d0, %d0, %memory;
  add.u32 %r1, %r0, %shared;
  ${move}
  add.u32 %r0, %r0, ${4 * THREADS};
  setp.lt.u32 %p0, %r0, ${bytes};
  @%p0 bra ${label};
  bar.sync 0;`;

const slotsOf = ({ inputs = [], outputs = 0 }) => inputs.length + outputs;
const memoryBytesOf = ({ memory }) => 1024 * Math.ceil((memory?.byteLength ?? 0) / 1024);
const bytesOf = (each) => slotsOf(each) * SLOT_BYTES + memoryBytesOf(each);

function textOf(each) {
  const around = (label, move) => (each.inShared ? mirror(memoryBytesOf(each), label, move) : '');
  return `{
    add.u64 %memory, %start, ${slotsOf(each) * SLOT_BYTES};
    ${around('IN', 'ld.global.b32 %r2, [%d0]; st.shared.b32 [%r1], %r2;')}
    ${each.body}
    ${around('OUT', 'ld.shared.b32 %r2, [%r1]; st.global.b32 [%d0], %r2;')}
    add.u64 %start, %start, ${bytesOf(each)};
    add.u64 %cell, %cell, ${bytesOf(each)};
  }`;
}

export const kernelOf = (name, body) => `
  .visible .entry ${name}(.param .u64 data) {
    .reg .b32 %t, %shared, %r<32>;
    .reg .b16 %h<16>;
    .reg .b64 %start, %cell, %memory, %d<24>;
    .reg .pred %p<4>;
    .shared .align 128 .b8 window[${SHARED_BYTES}];
    mov.u32 %t, %tid.x;
    mov.u32 %shared, window;
    ld.param.u64 %start, [data];
    mad.wide.u32 %cell, %t, 16, %start;
    ${body}
    ret;
  }`;

/** Only newer generations ask for a newer driver. */
export const moduleOf = (sm, text) =>
  `.version ${sm > 80 ? 8.7 : 7.8}\n.target sm_${sm}\n.address_size 64\n${text}\n`;

export const kernelIn = (module, name) => module.kernel(name, { params: ['void*'] });

export const register = (ptx) => registerModule({ images: [Buffer.from(ptx)] });

/** Like describeEachDevice, but skips a device that cannot run PTX for that generation. */
export function describeWithPtx(name, sm, body) {
  describeEachDevice(name, (device) => {
    const isNewEnough = Number(/\d+/.exec(device.properties.architecture)) >= sm;
    const isAble = device.kind === 'cpu' || (isFullCuda(device) && isNewEnough);
    describe.runIf(isAble)(`if it runs PTX for sm_${sm},`, () => body(device));
  });
}

/** Hardware can only judge a test whose PTX is legal. */
export function testLegality(name, sm, ptx) {
  const ptxas = ['ptxas', '/usr/local/cuda/bin/ptxas'].find((path) => {
    const version = /release (\d+\.\d+)/.exec(spawnSync(path, ['--version']).stdout);
    return Number(version?.[1]) >= 12.8;
  });
  test.runIf(ptxas)(`${name}: ptxas accepts the PTX, if there is one of CUDA 12.8 or later`, () => {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'cases.ptx'), ptx);
    const { status, stderr } = spawnSync(ptxas, ['-O0', `-arch=sm_${sm}`, 'cases.ptx'], { cwd });
    expect(status, String(stderr)).toBe(0);
  });
}

async function run(device, ptx, cases, grid) {
  const data = new Uint8Array(cases.reduce((sum, each) => sum + bytesOf(each), 0));
  let end = 0;
  const outcomes = cases.map((each) => {
    const { inputs = [], outputs = 0, memory = new Uint8Array(0) } = each;
    const halves = new BigUint64Array(data.buffer, end, (slotsOf(each) * SLOT_BYTES) / 8);
    halves.set(inputs.flat().flatMap((value) => [BigInt(value), BigInt(value) >> 64n]));
    const copy = new memory.constructor(data.buffer, end + halves.byteLength, memory.length);
    copy.set(memory);
    end += bytesOf(each);
    const valueAt = (index) => halves[2 * index] | (halves[2 * index + 1] << 64n);
    const slotAt = (slot) => eachThread((t) => valueAt((inputs.length + slot) * THREADS + t));
    return () => [range(outputs, slotAt), copy];
  });
  const module = register(ptx);
  try {
    await device.launch(kernelIn(module, 'cases'), { grid, block: THREADS }, data);
  } finally {
    module.unregister();
  }
  return outcomes;
}

/**
 * `prologue` holds the module's declarations. With `alsoInterpreted`, the CPU device runs the cases a
 * second time, with no vector code.
 */
export function testCases(name, { sm, grid = 1, prologue = '', alsoInterpreted }, cases) {
  const ptx = moduleOf(sm, prologue + kernelOf('cases', cases.map(textOf).join('\n')));
  testLegality(name, sm, ptx);
  describeWithPtx(name, sm, (device) => {
    testOutcomes(cases, () => run(device, ptx, cases, grid));
    if (!alsoInterpreted || device.kind !== 'cpu') return;
    describe('interpreted,', () => {
      beforeAll(() => void vi.stubEnv('OFFLOAD_PTX_INTERPRETED', '1'));
      afterAll(() => vi.unstubAllEnvs());
      testOutcomes(cases, () => run(device, ptx, cases, grid));
    });
  });
}

function testOutcomes(cases, runAll) {
  let outcomes;
  beforeAll(async () => {
    outcomes = await runAll();
  });
  for (const [index, each] of cases.entries()) {
    test(each.name, () => {
      expect.hasAssertions();
      each.check(...outcomes[index]());
    });
  }
}
