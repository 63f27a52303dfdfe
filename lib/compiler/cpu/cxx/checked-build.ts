// Builds a checked module in stages, so that what the compiler makes can be edited in between.
import type { Steps } from '../../../base/task.js';
import type { ProcessResult } from '../../../native/process.js';
import { WRAPPING_OPTIONS } from './hook-options.js';
import { addMissedHooks } from './missed-accesses.js';
import { layOutShared } from './shared-layout.js';

export interface Input {
  readonly name: string;
  readonly bytes: Buffer;
}

/** Each runs the compiler on one file, with `more` after its own options. */
export type Stage = (input: Input, output: string, more: readonly string[]) => Steps<ProcessResult>;

// The text has a character for each byte, so that any encoding survives an edit.
const textOf = ({ output }: ProcessResult): string => Buffer.from(output).toString('latin1');
const fileOf = (name: string, text: string): Input => ({
  name,
  bytes: Buffer.from(text, 'latin1'),
});

function* compileWithClang(input: Input, compile: Stage): Steps<ProcessResult> {
  const result = yield* compile(input, 'module.ll', ['-S', '-emit-llvm']);
  if (result.output.length === 0) return result;
  const ir = fileOf('module.ll', yield* addMissedHooks(textOf(result)));
  return yield* compile(ir, 'module.s', ['-S', '-Xclang', '-disable-llvm-passes']);
}

/** Returns the result of the last stage, or of the first that fails. */
export function* buildChecked(
  input: Input,
  isClang: boolean,
  { compile, link }: { compile: Stage; link: Stage },
): Steps<ProcessResult> {
  const result = yield* isClang
    ? compileWithClang(input, compile)
    : compile(input, 'module.s', ['-S']);
  if (result.output.length === 0) return result;
  const assembly = fileOf('module.s', layOutShared(textOf(result)));
  return yield* link(assembly, 'module.so', WRAPPING_OPTIONS);
}
