// Runs a compiler that is a program, in a folder that exists only while it does.
import { join, resolve } from 'node:path';
import { resultOf, type Steps } from '../base/task.js';
import { type ProcessRequest, type ProcessResult, runProcess } from '../native/process.js';

export type ToolFiles = Pick<ProcessRequest, 'folder' | 'inputs' | 'output'>;

/** The path of a folder that does not exist yet. */
export function scratchPath(): string {
  const name = `gpu-offload-${String(process.pid)}-${Math.random().toString(36).slice(2)}`;
  return resolve(join(process.getBuiltinModule('node:os').tmpdir(), name));
}

export function* runProgram(
  command: readonly string[],
  files: ToolFiles,
  moreVariables: Readonly<Record<string, string>> = {},
): Steps<ProcessResult> {
  // The log is parsed, so it must be in English.
  const variables = { ...process.env, ...moreVariables, LC_ALL: 'C', TMPDIR: files.folder };
  const environment = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  for (;;) {
    const result = yield* resultOf(runProcess({ command, environment, ...files }));
    // The process's exit stops the compiler. Run it again if a later exit listener needs the
    // result.
    if (!result.wasStopped) return result;
  }
}
