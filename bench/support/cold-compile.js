import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getDevice, registerModule } from 'gpu-offload';
import { millisecondsOf } from '../peers/serve.js';
import { atMost, compare } from './compare.js';
import { scratchFolder } from './scratch.js';

const folder = scratchFolder();
process.env.OFFLOAD_CACHE_DIR = join(folder, 'cache');

const source = readFileSync(new URL('../kernels/saxpy.cu', import.meta.url), 'utf8');
let modules = 0;

async function compileAndLoad() {
  const device = getDevice('cpu');
  const module = registerModule({ source, defines: { NEVER_SEEN: modules++ } });
  const time = await millisecondsOf(() => device.load(module));
  const y = Float32Array.of(10);
  await device.launch(module.kernel('saxpy'), 1, 1, 3, Float32Array.of(2), y);
  if (y[0] !== 16) throw new Error(`saxpy gave ${y[0]}.`);
  return time;
}

const empty = join(folder, 'empty.cc');
writeFileSync(empty, '');
const [compiler, ...options] = (process.env.CXX || 'g++').split(' ');
options.push('-O3', '-march=native', '-fPIC', '-shared', empty, '-o', join(folder, 'empty.so'));

/** `ceiling` bounds our time over the compiler's for an empty file. */
export const compareColdCompile = (ceiling) =>
  compare(
    'Compiling and loading saxpy for the CPU device, with nothing cached',
    { name: 'gpu-offload', measure: compileAndLoad },
    atMost(ceiling, {
      name: 'an empty C++ file',
      measure: () => millisecondsOf(() => execFileSync(compiler, options)),
    }),
  );
