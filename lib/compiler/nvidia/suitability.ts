// Picks, among the installed NVRTCs or nvccs, the first that suits both the driver and the device.
import { hasCode, OffloadError } from '../../base/errors.js';
import type { Steps } from '../../base/task.js';
import type { Target } from '../../images/image.js';
import { smOf } from '../../images/nvidia-code.js';
import { cudaDriverVersion } from '../../native/compiler.js';
import type { Source } from '../compiler.js';
import type { Installation } from '../gpu/search.js';
import { choosesArchitecture } from './options.js';

/**
 * The fallback for a GPU that is newer than the compiler. Every release from 12.0 on knows this
 * architecture, and the driver compiles its PTX for any later GPU.
 */
const PORTABLE_SM = 90;
const UNKNOWN_ARCHITECTURE =
  /invalid value for --gpu-architecture|with --nv_arch flag|Unsupported gpu architecture|not defined for option 'gpu-architecture'/;

/** Returns zero while no driver is open, or if none will load the code. */
export function driverMajor({ isForCpu }: Target): number {
  return isForCpu ? 0 : Math.floor(cudaDriverVersion() / 1000);
}

/** Throws ERR_NO_COMPILER if the driver is too old for a compiler's version, such as '13.0'. */
export function checkRelease(compiler: string, version: string, target: Target): void {
  const driver = driverMajor(target);
  if (driver === 0 || parseInt(version) <= driver) return;
  throw new OffloadError(
    'ERR_NO_COMPILER',
    `it is ${compiler} ${version}, whose code a CUDA ${String(driver)} driver cannot load`,
  );
}

/** Returns undefined if none will do. `problems` then says why, for each of them. */
export function* firstThatSuits<T extends Installation, Result>(
  installations: readonly T[],
  target: Target,
  source: Source,
  problems: Map<string, string>,
  compile: (installation: T, target: Target) => Steps<Result>,
): Steps<Result | undefined> {
  const architectures = [target.architecture];
  if (!target.aheadOfTime && smOf(target.architecture) > PORTABLE_SM) {
    architectures.push(`compute_${String(PORTABLE_SM)}`);
  }
  for (const architecture of architectures) {
    for (const installation of installations) {
      try {
        return yield* compile(installation, { ...target, architecture });
      } catch (error) {
        const { library } = installation;
        const cannotTarget =
          hasCode(error, 'ERR_COMPILE') &&
          UNKNOWN_ARCHITECTURE.test(error.message) &&
          !choosesArchitecture(source);
        if (cannotTarget) problems.set(library, `it cannot compile for ${architectures[0]}`);
        else if (hasCode(error, 'ERR_NO_COMPILER')) problems.set(library, error.message);
        else throw error;
      }
    }
  }
  return undefined;
}
