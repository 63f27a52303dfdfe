// Runs generated kernels on the cxx engine, and on builds of the ptx engine.
import { getDevice, registerModule, release, to } from 'gpu-offload';
import { runBlocking } from '../../../dist/base/task.js';
import { backendFor } from '../../../dist/compiler/cpu/ptx/backend.js';
import { PTX_TARGET } from '../../../dist/compiler/cpu/ptx/compiler.js';
import { imageFromPtx } from '../../../dist/compiler/cpu/ptx/image.js';
import { cudaCompiler } from '../../../dist/compiler/nvidia/compiler.js';
import { parseModuleOptions } from '../../../dist/compiler/source/module-spec.js';
import { writeBundle } from '../../../dist/images/bundle.js';
import { ptxText } from '../../../dist/images/ptx.js';
import { build as buildWithCxx } from '../../compiler/cpu/compile.js';
import { sourceOf } from './generate.js';
import { FILL, INPUT_BYTES, REGION_BYTES } from './memory.js';

const target = { kind: 'cpu', architecture: process.arch === 'x64' ? 'x86_64' : 'aarch64' };
const input = new Uint32Array(INPUT_BYTES / 4).map((_, i) => {
  const mixed = Math.imul(i + 1, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
});

/** A launch takes milliseconds. One that never ends cannot be stopped, but it can be named. */
const STUCK_AFTER_MS = 30_000;

/** The flags for each width of vector, where the processor has them all. */
export const WIDTHS = process.arch === 'x64' ? [[], ['-mno-avx512f'], ['-mno-avx2']] : [[]];

export const vectorCode = (...flags) => ({
  title: `the vector code (${flags.join(' ')})`,
  flags,
});

export const interpreter = (...flags) => ({
  title: `the interpreter (${flags.join(' ')})`,
  flags,
  onlyInterpreted: true,
});

/** The ptx engine's two halves are called apart, so that NVRTC runs once for all the builds. */
function ptxOf(source) {
  const compile = cudaCompiler(PTX_TARGET).compile(parseModuleOptions({ source }).source, []);
  const { bytes, manifest } = runBlocking(compile);
  return { text: ptxText(bytes), manifest };
}

function buildWithPtx(ptx, { title, flags, onlyInterpreted }) {
  const backend = runBlocking(backendFor(target, flags));
  const { bytes, manifest } = runBlocking(
    imageFromPtx(ptx, backend, { label: 'generated', onlyInterpreted }),
  );
  return {
    title,
    module: registerModule({ images: [writeBundle([{ ...target, bytes, manifest }])] }),
    paths: Object.fromEntries(manifest.kernels.map(({ name, path }) => [name, path])),
  };
}

function describeLaunch({ seed, text }, { shape, a, b, c }, what) {
  return `With seed ${seed}, ${what}, for ${JSON.stringify(shape)}, a = ${a}, b = ${b}, c = ${c}:\n${text}`;
}

/** Gives the output, or the error. */
async function outcomeOf({ title, module }, kernel, launch) {
  const { shape, a, b, c } = launch;
  const output = new Uint32Array(kernel.outputBytes / 4).fill(FILL);
  const warn = () => console.error(describeLaunch(kernel, launch, `${title} does not end`));
  const timer = setTimeout(warn, STUCK_AFTER_MS);
  try {
    const bytes = Buffer.from(output.buffer);
    await getDevice('cpu').launch(module.kernel(kernel.name), shape, input, bytes, a, b, c);
    return { output, bytes };
  } catch (error) {
    return { error };
  } finally {
    clearTimeout(timer);
  }
}

function differenceBetween(actual, expected) {
  if (expected.error) return `has nothing to match, since the cxx engine fails (${expected.error})`;
  if (actual.error) return `fails (${actual.error})`;
  if (actual.bytes.equals(expected.bytes)) return undefined;
  const at = expected.output.findIndex((word, index) => word !== actual.output[index]);
  const place = `word ${at % (REGION_BYTES / 4)} of region ${Math.floor((4 * at) / REGION_BYTES)}`;
  return `gives ${actual.output[at]} in ${place}, where the cxx engine gives ${expected.output[at]}`;
}

async function firstDifference(kernel, reference, others) {
  for (const launch of kernel.launches) {
    const expected = await outcomeOf(reference, kernel, launch);
    for (const other of others) {
      const difference = differenceBetween(await outcomeOf(other, kernel, launch), expected);
      if (difference) return describeLaunch(kernel, launch, `${other.title} ${difference}`);
    }
  }
  return undefined;
}

/**
 * `builds` come from `vectorCode` and `interpreter`. Returns a report on each kernel that differs, and
 * each kernel's path in the first build.
 */
export async function compareEngines(kernels, builds) {
  const source = sourceOf(kernels);
  const reference = {
    title: 'the cxx engine',
    ...buildWithCxx({ source, flags: { cpu: ['-O0'] } }),
  };
  const ptx = ptxOf(source);
  const others = builds.map((build) => buildWithPtx(ptx, build));
  await getDevice('cpu').enterData(to(input));
  const differences = [];
  for (const kernel of kernels) differences.push(await firstDifference(kernel, reference, others));
  await getDevice('cpu').exitData(release(input));
  for (const { module } of [reference, ...others]) module.unregister();
  return {
    differences: differences.filter(Boolean),
    paths: kernels.map(({ name }) => others[0].paths[name]),
  };
}
