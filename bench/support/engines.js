// Fixes the CPU device's engine, so that no row depends on which compilers are on the PATH.
import { existsSync } from 'node:fs';
import { compilers } from '../../test/cuda/vendor/prefixes.js';

const [{ library }] = compilers;

export const isOnCpu = (process.env.OFFLOAD_DEVICE || 'cpu').startsWith('cpu');

/** Each has the environment that insists on it, and says why if it cannot run. */
export const engines = {
  cxx: { env: { OFFLOAD_CPU_ENGINE: 'cxx' } },
  ptx: {
    env: { OFFLOAD_CPU_ENGINE: 'ptx', OFFLOAD_NVRTC_LIBRARY: library },
    skipped: existsSync(library) ? undefined : 'not installed (bench/peers/install.sh nvrtc)',
  },
};

/** For this process and its children. Ends the row if the engine cannot run. */
export function useEngine(name) {
  if (!Object.hasOwn(engines, name))
    throw new Error(`No engine is called ${name}: use cxx or ptx.`);
  const { env, skipped } = engines[name];
  console.log(skipped ? `Skipped the ${name} engine: ${skipped}.` : `With the ${name} engine`);
  if (skipped) process.exit();
  Object.assign(process.env, env);
}

/** For a row that suits either engine. Its targets are set for cxx. */
export function useEitherEngine() {
  if (isOnCpu) useEngine(process.env.OFFLOAD_CPU_ENGINE || 'cxx');
}
