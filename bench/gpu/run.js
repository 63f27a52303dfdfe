// Times gpu-offload, a C program on the raw driver and CuPy, in turns, on one GPU.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getDevice } from 'gpu-offload';
import { completeStandInEnv, makeImage } from '../../test/drivers/cuda-stand-in.js';
import { onAmdStandIn } from '../../test/drivers/hsa-stand-in.js';
import { compare } from '../support/compare.js';
import { INSTALLED, start } from '../support/peers.js';
import { compareAlgorithms } from './algorithms.js';
import { hasCupy } from './has-cupy.js';
import { startOurs } from './ours.js';

const isStandIn = completeStandInEnv() || onAmdStandIn;
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const device = getDevice(process.env.OFFLOAD_DEVICE || 'gpu');
const ordinal = device.id.split(':')[1];
const MB = isStandIn ? 2 ** 10 : 2 ** 20;
const MOST_BYTES = 256 * MB;

// A target is the most that our time may be, over a peer's, or else [the most, the least].
const rows = [
  ['A queued launch on three present arrays', 'add', 0, 50_000, { raw: 1.1, cupy: 1 }],
  ['An awaited launch', 'awaited', 0, 2000, {}],
  // The raw driver makes the launches one by one, and CuPy replays a graph of its own.
  ['A replay of 100 small launches', 'replay', 0, 500, { raw: 0.5, cupy: 1 }],
  ...['upload', 'download'].flatMap((way) => [
    [`Pinned ${way} of 256 MiB`, `pinned-${way}`, 256 * MB, 5, { raw: 1 / 0.95 }],
    [`Pageable ${way} of 64 MiB`, `pageable-${way}`, 64 * MB, 5, { raw: 1 / 1.5 }],
    [`Pageable ${way} of 256 MiB`, `pageable-${way}`, 256 * MB, 3, { raw: 1 / 1.5 }],
  ]),
  ['A kernel bound by memory', 'saxpy', MOST_BYTES, 300, { cupy: 1.02 }],
  ['A kernel bound by arithmetic', 'orbit', MOST_BYTES, 50, { cupy: 1.02 }],
  ['elapsedSince of a kernel of about 20 µs', 'events', 0, 200, { cupy: [1.1, 0.9] }],
];

async function startRawDriver(name) {
  if (device.kind !== 'cuda') return { name, skipped: 'it needs an NVIDIA GPU' };
  const [program, cubin] = ['raw-driver', 'kernels.cubin'].map((file) => join(INSTALLED, file));
  const { architecture } = device.properties;
  mkdirSync(INSTALLED, { recursive: true });
  execFileSync('cc', ['-O2', here('raw-driver.c'), '-o', program, '-ldl'], { stdio: 'inherit' });
  writeFileSync(cubin, await makeImage(readFileSync(here('kernels.cu'), 'utf8'), { architecture }));
  const library = process.env.OFFLOAD_CUDA_LIBRARY || 'libcuda.so.1';
  return start(name, program, [library, ordinal, cubin, MOST_BYTES]);
}

async function startCupy(name) {
  if (isStandIn || device.kind !== 'cuda') return { name, skipped: 'it needs a real NVIDIA GPU' };
  if (!hasCupy()) return { name, skipped: 'python3 cannot import cupy' };
  return start(name, 'python3', [here('cupy-peer.py'), ordinal, here('kernels.cu'), MOST_BYTES]);
}

/** A peer that cannot start fails the run, but the others' figures are still worth having. */
function startPeer(name, starter) {
  return starter(name).catch(({ message }) => {
    console.error(`${name} did not start: ${message}`);
    process.exitCode = 1;
    return { name, skipped: 'it did not start' };
  });
}

const [cupy, raw, ours] = await Promise.all([
  startPeer('CuPy', startCupy),
  startPeer('the raw driver', startRawDriver),
  startOurs(device, here('kernels.cu'), MOST_BYTES),
]);

if (isStandIn) {
  console.log('This is the stand-in driver, so there are no figures and CuPy is skipped.');
} else {
  const host = `${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}`;
  console.log(`${device.properties.name}; ${host}`);
  console.log('Each figure is a median, with the least and the most in brackets.');
}
for (const [title, operation, bytes, count, targets] of rows) {
  const request = [operation, bytes, isStandIn ? 2 : count].join(' ');
  const asked = ({ name, skipped, measure }, target) => {
    const [atMost, atLeast] = [target].flat();
    return { name, skipped, atMost, atLeast, measure: () => measure(request) };
  };
  if (isStandIn) {
    for (const contender of [ours, raw]) await contender.measure?.(request);
    console.log(`${title}: ran`);
  } else {
    await compare(`\n${title}`, asked(ours), asked(raw, targets.raw), asked(cupy, targets.cupy));
  }
}
for (const peer of [raw, cupy]) peer.stop?.();
await compareAlgorithms(device, isStandIn, startPeer);
