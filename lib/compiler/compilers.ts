// The compiler of each kind of device.
import { OffloadError } from '../base/errors.js';
import type { Target } from '../images/image.js';
import { hsaCompiler } from './amd/compiler.js';
import { cached } from './cache/cache.js';
import type { Compiler } from './compiler.js';
import { cpuCompiler } from './cpu/compiler.js';
import { cudaCompiler } from './nvidia/compiler.js';
import { withOwnHeaders } from './source/own-headers.js';
import { withErrorRecovery } from './source/recovery.js';

const COMPILERS: Partial<Record<string, (target: Target) => Compiler>> = {
  cpu: cpuCompiler,
  cuda: cudaCompiler,
  hsa: (target) => withErrorRecovery(hsaCompiler(target), target),
};

const byDevice = new Map<string, Compiler>();

export const keyOfTarget = ({ kind, architecture, isChecked }: Target): string =>
  `${kind} ${architecture}${isChecked ? ' checked' : ''}`;

/** Makes a compiler that bypasses the disk cache. */
export function createCompiler(target: Target): Compiler {
  const create = COMPILERS[target.kind];
  if (create) return withOwnHeaders(create(target));
  throw new OffloadError('ERR_NO_COMPILER', `There is no compiler for ${target.kind} devices.`);
}

/** Gets the compiler for a device of this machine, wrapped in the disk cache. */
export function compilerFor(target: Target): Compiler {
  let compiler = byDevice.get(keyOfTarget(target));
  if (compiler === undefined) {
    byDevice.set(keyOfTarget(target), (compiler = cached(createCompiler(target))));
  }
  return compiler;
}
