// How to ask one nvcc for a module, and how to read its logs.
import { delimiter } from 'node:path';
import { hasCode, OffloadError, toOffloadError } from '../../../base/errors.js';
import { IS_WINDOWS, TEMPORARY_VARIABLE, withForwardSlashes } from '../../../base/system.js';
import type { Steps } from '../../../base/task.js';
import type { Target } from '../../../images/image.js';
import type { CompileResult } from '../../../native/compiler.js';
import type { ProcessResult } from '../../../native/process.js';
import { CompilerFailure, shortageIn } from '../../compiler-failure.js';
import type { Source } from '../../compiler.js';
import { findProgram, findToolchain } from '../../cpu/toolchain.js';
import { valuesOf } from '../../flags.js';
import { followIncludes } from '../../gpu/includes.js';
import type { Failure, Invocation } from '../../gpu/probing-build.js';
import { pathsInVariables } from '../../gpu/search.js';
import { runProgram, scratchPath } from '../../programs.js';
import {
  ARCHITECTURE,
  commonOptions,
  DEFAULT_DEVICE,
  flagsOf,
  includePathOf,
  surveyOptions,
  surveyPreamble,
} from '../options.js';
import { checkRelease } from '../suitability.js';
import { NAMES_FILE, programFor, takeNames } from './program.js';

/** nvcc hands its options to a shell, and splits them at commas. */
const IS_PLAIN = /^[\p{L}\d_@%+=:./ -]+$/u;
/** On Windows, nvcc's preprocessor is MSVC's. */
const SEARCH_VARIABLE = IS_WINDOWS ? 'INCLUDE' : 'CPATH';
/** NVRTC needs these options for the 128-bit types. nvcc has the types, and refuses the options. */
const WIDE_TYPES = /^--?device-(?:int|float)128$/;
const NAME_ERROR = new RegExp(String.raw`^${NAMES_FILE}\((\d+)\): error:? (.*)`, 'gm');
const SOURCE_ERROR = new RegExp(
  String.raw`^(?!${NAMES_FILE}|<built-in>)\S.*\berror(?: #[\w-]+)?:`,
  'm',
);
/** nvcc cannot work at all, as when it has no host compiler that it knows. */
const UNUSABLE =
  /^.*(?:Failed to preprocess host compiler|unsupported (?:GNU|clang) version|Unsupported host compiler|Cannot find compiler 'cl\.exe'|unsupported Microsoft Visual Studio|^[\w/.+-]+: No such file or directory|^sh: .*not found|cuda_runtime\.h: No such file).*/m;

/** nvcc looks for gcc itself. It can take another compiler, but no arguments for one. */
function hostCompilerOptions(source: Source): string[] {
  const [program, ...rest] = findToolchain() ?? [];
  const isChosen = flagsOf(source).some((flag) => /^(?:-ccbin|--compiler-bindir)/.test(flag));
  const suits = rest.length === 0 && /\/clang\+\+[^/]*$/.test(program);
  return suits && !isChosen && findProgram('gcc') === undefined ? [`-ccbin=${program}`] : [];
}

export class NvccInvocation implements Invocation {
  readonly includes: Invocation['includes'];
  readonly namesSafely = true;
  readonly #nvcc: string;
  readonly #source: Source;
  readonly #includeDirs: readonly string[];
  readonly #target: Target;
  readonly #hasPrelude: boolean;
  #expressions: readonly string[] = [];

  constructor(nvcc: string, source: Source, target: Target, hasPrelude: boolean) {
    this.#nvcc = nvcc;
    this.#source = source;
    this.#includeDirs = source.includeDirs.map(withForwardSlashes);
    this.#target = target;
    this.#hasPrelude = hasPrelude;
    const includePath = includePathOf(source, []);
    const userDirs = [...includePath.userDirs, ...pathsInVariables('CPATH', 'CPLUS_INCLUDE_PATH')];
    this.includes = followIncludes(source.text, { ...includePath, userDirs });
  }

  /** Makes PTX first, for its names, and then assembles it if a cubin is wanted. */
  *compile(expressions: readonly string[]): Steps<CompileResult> {
    const source = this.#source;
    this.#expressions = expressions;
    const options = this.#options();
    const program = programFor(source, expressions, this.#hasPrelude);
    const made = yield* this.#makePtx(options, program);
    if (made.output.length === 0) return failed(made);

    const { text, loweredNames } = takeNames(Buffer.from(made.output).toString());
    checkRelease('nvcc', /, release (\d+\.\d+)/.exec(text)?.[1] ?? '0', this.#target);
    const architecture = valuesOf(options, ARCHITECTURE).at(-1) ?? '';
    if (architecture.startsWith('compute_')) {
      return { succeeded: true, log: made.log, image: Buffer.from(text), loweredNames };
    }
    const assembled = yield* this.#run(['-cubin', ...options], 'program.ptx', text);
    if (assembled.output.length === 0) return failed(assembled);
    return { succeeded: true, log: made.log, image: assembled.output, loweredNames };
  }

  *survey(appendix: string, expressions: readonly string[]): Steps<CompileResult> {
    const options = this.#options();
    const program = programFor(this.#source, expressions, this.#hasPrelude);
    const text = surveyPreamble(options) + program + appendix;
    const { output, log } = yield* this.#makePtx(surveyOptions(options), text);
    return { succeeded: output.length > 0, log, image: output, loweredNames: [] };
  }

  explain(log: string): Failure {
    const errors = Array.from(log.matchAll(NAME_ERROR), ([, line, message]) => ({
      expression: this.#expressions[Number(line) - 1],
      message,
    }));
    const isInSource = SOURCE_ERROR.test(log);
    // Errors in our list of names only follow from those in the source.
    const own = isInSource ? log.split(new RegExp(`^${NAMES_FILE}`, 'm'))[0] : log;
    return {
      log: own.trim(),
      isInSource,
      nameError: isInSource ? undefined : errors.at(0)?.message,
      isRefused: (name) => errors.some(({ expression }) => expression === `&${name}`),
    };
  }

  #options(): string[] {
    const source = this.#source;
    return [
      ...commonOptions(source, this.#target, this.includes.paths),
      ...hostCompilerOptions(source),
      ...flagsOf(source).filter((flag) => !DEFAULT_DEVICE.test(flag) && !WIDE_TYPES.test(flag)),
    ];
  }

  #makePtx(options: readonly string[], program: string): Steps<ProcessResult> {
    const folders = this.#includeDirs.filter((folder) => IS_PLAIN.test(folder));
    const frontEnd = [
      // NVRTC needs neither of these to accept the same code.
      ...['-ptx', '--expt-relaxed-constexpr', '--extended-lambda'],
      ...folders.map((folder) => `--include-path=${folder}`),
      ...options,
    ];
    return this.#run(frontEnd, 'program.cu', program);
  }

  *#run(options: readonly string[], name: string, text: string): Steps<ProcessResult> {
    const folder = scratchPath();
    const output = name.endsWith('.cu') ? 'output.ptx' : 'output.cubin';
    const command = [this.#nvcc, ...options, `${folder}/${name}`, '-o', `${folder}/${output}`];
    const files = { folder, inputs: [{ name, bytes: Buffer.from(text) }], output };
    let result: ProcessResult;
    try {
      result = yield* runProgram(command, files, { [SEARCH_VARIABLE]: this.#searchPath() });
    } catch (error) {
      throw hasCode(error, 'ERR_OUT_OF_MEMORY') ? error : cannotRun(toOffloadError(error), folder);
    }
    const problem = result.output.length === 0 ? UNUSABLE.exec(result.log)?.[0] : undefined;
    if (problem !== undefined) throw new OffloadError('ERR_NO_COMPILER', problem.trim());
    const { fileName } = this.#source;
    return { ...result, log: result.log.replaceAll(`${folder}/program.cu`, () => fileName) };
  }

  /** The folders whose names no shell may see reach the preprocessor in a variable. */
  #searchPath(): string {
    const unusual = this.#includeDirs.filter((folder) => !IS_PLAIN.test(folder));
    const cut = unusual.find((folder) => folder.includes(delimiter));
    if (cut !== undefined) throw new OffloadError('ERR_NO_COMPILER', `it cannot search ${cut}`);
    return [...unusual, ...pathsInVariables(SEARCH_VARIABLE)].join(delimiter);
  }
}

function failed({ log }: ProcessResult): CompileResult {
  return { succeeded: false, log, image: new Uint8Array(), loweredNames: [] };
}

function cannotRun(error: OffloadError, folder: string): Error {
  const { message } = error;
  const advice = withForwardSlashes(message).includes(folder)
    ? `Set ${TEMPORARY_VARIABLE} to a folder that can be written.`
    : undefined;
  const fix = shortageIn(message) ?? advice;
  if (fix === undefined) return new OffloadError('ERR_NO_COMPILER', message);
  return new CompilerFailure(`nvcc could not run: ${message}. ${fix}`);
}
