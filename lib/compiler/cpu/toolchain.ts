// Finds the system's C++ compiler, and runs it.
import { delimiter, resolve } from 'node:path';
import { digest } from '../../base/digest.js';
import { OffloadError, toOffloadError } from '../../base/errors.js';
import type { Steps } from '../../base/task.js';
import type { ProcessResult } from '../../native/process.js';
import { HOST_ARCHITECTURE, processorIdentity } from '../../native/processor.js';
import { CompilerFailure, shortageIn } from '../compiler-failure.js';
import { runProgram, type ToolFiles } from '../programs.js';

const fs = process.getBuiltinModule('node:fs');

const USUAL_NAMES = ['g++', 'clang++', 'c++'];
const SEARCH_VARIABLES = ['CPATH', 'CPLUS_INCLUDE_PATH', 'COMPILER_PATH', 'GCC_EXEC_PREFIX'];
const HOW_TO_INSTALL =
  'Install g++ or clang++ ("apt install g++" or "dnf install gcc-c++"), ' +
  'or set CXX to one. A bundle from "gpu-offload build" runs without it.';

/** A program's path and its first arguments, as from CXX="ccache g++". */
export type Toolchain = readonly string[];

function isProgram(path: string): boolean {
  if (!fs.existsSync(path)) return false;
  try {
    const stats = fs.statSync(path);
    return stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}

export function findProgram(name: string): string | undefined {
  if (name.includes('/')) return [resolve(name)].find(isProgram);
  const folders = (process.env.PATH ?? '/usr/bin:/bin').split(delimiter).filter(Boolean);
  const folder = folders.find((each) => isProgram(`${each}/${name}`));
  return folder === undefined ? undefined : resolve(folder, name);
}

/** Looks for CXX, or else for the usual names on the PATH. It starts no process. */
export function findToolchain(): Toolchain | undefined {
  const chosen = process.env.CXX?.trim();
  const commands = chosen ? [[chosen], chosen.split(/\s+/)] : USUAL_NAMES.map((name) => [name]);
  for (const [name, ...rest] of commands) {
    const program = findProgram(name);
    if (program !== undefined) return [program, ...rest];
  }
  return undefined;
}

/** Finds this machine's compiler, or the cross compiler for another architecture. */
export function requireToolchain(architecture: string): Toolchain {
  if (architecture !== HOST_ARCHITECTURE) return [requireCrossCompiler(architecture)];
  const toolchain = findToolchain();
  if (toolchain !== undefined) return toolchain;
  throw noCompiler(
    process.env.CXX?.trim()
      ? `CXX is "${process.env.CXX}", which is no program`
      : `none of ${USUAL_NAMES.join(', ')} is on the PATH`,
  );
}

function requireCrossCompiler(architecture: string): string {
  const name = `${architecture}-linux-gnu-g++`;
  const program = findProgram(name);
  if (program !== undefined) return program;
  throw new OffloadError(
    'ERR_NO_COMPILER',
    `Compiling for ${architecture} needs ${name}, which is not on the PATH. Install it ` +
      `("apt install g++-${architecture.replace('_', '-')}-linux-gnu"), or build on such a machine.`,
  );
}

function noCompiler(cause: string): OffloadError {
  return new OffloadError(
    'ERR_NO_COMPILER',
    `The CPU device needs a C++ compiler, but ${cause}. ${HOW_TO_INSTALL}`,
  );
}

/** Changes when the compiler is replaced, or would search other folders. */
export function describeToolchain(toolchain: Toolchain): unknown {
  const programs = toolchain.map((word) => {
    const path = findProgram(word);
    const stats = path === undefined ? undefined : fs.statSync(path);
    return [word, stats?.size, stats?.mtimeMs];
  });
  return [programs, SEARCH_VARIABLES.map((name) => process.env[name])];
}

let processor: string | undefined;

/**
 * Changes with all that decides what the C++ compiler makes for this machine. The compiler is
 * looked for each time, so that installing one or setting CXX takes effect.
 */
export function toolchainIdentity(architecture: string): string {
  processor ??= processorIdentity();
  const toolchain = describeToolchain(findToolchain() ?? []);
  return digest(JSON.stringify([architecture, processor, toolchain]));
}

export function* runToolchain(
  toolchain: Toolchain,
  options: readonly string[],
  files: ToolFiles,
): Steps<ProcessResult> {
  try {
    return yield* runProgram([...toolchain, ...options], files);
  } catch (error) {
    throw cannotRun(toolchain, files.folder, toOffloadError(error));
  }
}

function cannotRun([program]: Toolchain, folder: string, error: OffloadError): Error {
  const { code, message } = error;
  if (code === 'ERR_OUT_OF_MEMORY') return error;
  const shortage = shortageIn(message);
  if (shortage === undefined && message.includes(`cannot start ${program}:`)) {
    return noCompiler(`it ${message}`);
  }
  if (shortage === undefined && message.includes(folder)) {
    return new CompilerFailure(
      `Compiling for the CPU device needs a temporary folder, but ${message}. ` +
        'Set TMPDIR to a folder that can be written.',
    );
  }
  // The addon's error for a thread that cannot start already gives the advice.
  const advice = shortage === undefined || message.includes('ulimit') ? '' : ` ${shortage}`;
  return new CompilerFailure(`The CPU device's compiler could not run: ${message}.${advice}`);
}
