// What both engines need to make a shared object for a processor.
import { OffloadError } from '../../base/errors.js';
import type { Steps } from '../../base/task.js';
import { openElf, type OpenElf } from '../../images/elf.js';
import type { Target } from '../../images/image.js';
import type { ProcessResult } from '../../native/process.js';
import { processorFeatures } from '../../native/processor.js';
import type { ToolFiles } from '../programs.js';
import { dropTiesToCLibrary } from './c-library-ties.js';
import { systemOf } from './systems.js';
import { runToolchain, type Toolchain } from './toolchain.js';

// These are for Linux. The start files are left out. With a user's -ffast-math, they would make the
// thread that loads the module flush denormals to zero.
export const LINK_OPTIONS = ['-shared', '-nostdlib', '-Wl,-z,defs', '-lm', '-lgcc', '-lc'];

/** The addon keeps an image that ends with this where a debugger can read it. */
export const markForDebugger = (bytes: Uint8Array): Uint8Array =>
  Buffer.concat([bytes, Buffer.from('OFFDEBUG')]);

const ARM_NATIVE = '-mcpu=native';
/** A cross compiler says this, and so does a compiler that does not know this processor. */
const REFUSES_NATIVE = /\bnative\b.*-mcpu|-mcpu=.*\bnative\b/;

export function machineOptions(target: Target): string[] {
  const { architecture, aheadOfTime } = target;
  const isForMacos = systemOf(target) === 'macos';
  // For macOS, the default is Apple's first processor, which is all that the later ones need.
  if (architecture === 'aarch64')
    return isForMacos ? [] : [aheadOfTime ? '-march=armv8-a' : ARM_NATIVE];
  if (architecture !== 'x86_64') return [];
  // Under Rosetta, the compiler's own processor is not the one that this process sees.
  if (!aheadOfTime && !isForMacos) return ['-march=native'];
  const features = target.features ?? (aheadOfTime ? [] : processorFeatures());
  return ['-march=x86-64', ...features.map((name) => `-m${name}`)];
}

/** Runs the compiler with options that include `machineOptions`. */
export function* runForMachine(
  toolchain: Toolchain,
  options: readonly string[],
  files: ToolFiles,
): Steps<ProcessResult> {
  const result = yield* runToolchain(toolchain, options, files);
  if (!options.includes(ARM_NATIVE) || !REFUSES_NATIVE.test(result.log)) return result;
  const generic = options.filter((option) => option !== ARM_NATIVE);
  return yield* runToolchain(toolchain, generic, files);
}

const ELF_MACHINES: Partial<Record<string, number>> = { x86_64: 62, aarch64: 183 };

/**
 * Given code for another processor, the dynamic loader would only say that there is no such file.
 */
function checkMachine(machine: number, { architecture }: Target, toolchain: Toolchain): void {
  if (machine === (ELF_MACHINES[architecture] ?? machine)) return;
  throw new OffloadError(
    'ERR_NO_COMPILER',
    `${toolchain.join(' ')} builds for another processor. Set CXX to a compiler for ${architecture}.`,
  );
}

/** Checks what the compiler made, and frees a bundle's code from this machine's C library. */
export function openSharedObject(
  bytes: Uint8Array,
  label: string,
  target: Target,
  toolchain: Toolchain,
): OpenElf {
  const elf = openElf(bytes, label);
  checkMachine(elf.machine, target, toolchain);
  if (target.aheadOfTime) dropTiesToCLibrary(elf);
  return elf;
}
