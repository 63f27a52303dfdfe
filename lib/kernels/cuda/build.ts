// Compiles a module with one NVRTC, and has it describe each kernel's parameters.
import { nvrtcCompile, type CompileResult } from '../../native/compiler.js';
import { OffloadError } from '../../native/errors.js';
import { resultOf, type Steps } from '../../native/task.js';
import type { Compiled, Image, KernelEntry, Source, Target } from '../compiler.js';
import { chooseImage } from '../images/choose.js';
import { sourceName } from '../images/symbol-name.js';
import { findDeclarations } from '../signature-declarations.js';
import { decodeProbe, probeExpression, probeTag } from '../signature-probe.js';
import { followIncludes, type Includes, named } from './includes.js';
import { guessKernelNames } from './kernel-names.js';
import { includePathOf, optionsFor } from './options.js';
import { builtInHeaders } from './prelude.js';
import type { Installation } from './search.js';

// NVRTC looks for headers beside the program, which must not mean the working directory.
const PROGRAM_NAME = '/nonexistent/program.cu';
const NAME_ERROR = /^__nv_name_map\(\d+\): error:? (.*)/m;
const SOURCE_ERROR = /^(?!__nv_name_map)\S.*\berror(?: #[\w-]+)?:/m;
const TOOLKIT_HEADER = /open source file "(?:cuda|cooperative_groups|cub\/|mma\.h|crt\/)/;

export const UNKNOWN_ARCHITECTURE = /invalid value for --gpu-architecture/;

export class Build {
  readonly #source: Source;
  readonly #target: Target;
  readonly #nvrtc: Installation;
  readonly #options: readonly string[];
  readonly #includes: Includes;

  constructor(source: Source, target: Target, nvrtc: Installation, architecture: string) {
    this.#source = source;
    this.#target = target;
    this.#nvrtc = nvrtc;
    this.#includes = followIncludes(source.text, includePathOf(source, nvrtc.includeDirs));
    this.#options = optionsFor(source, architecture, nvrtc.includeDirs, this.#includes.paths);
  }

  /** A kernel must be named before the compile that describes it, so the first one guesses. */
  *run(instances: readonly string[]): Steps<Compiled> {
    const guesses = this.#includes.texts.flatMap(guessKernelNames);
    let image = yield* this.#describe(instances, guesses);
    const { kernels } = image.manifest;
    const names = kernels.filter(({ refusal, parameters }) => parameters ?? !refusal);
    const isMissed = ({ name, parameters }: KernelEntry): boolean =>
      !parameters && !name.startsWith('_Z') && !guesses.includes(name);
    if (names.some(isMissed)) {
      const found = names.map(({ name }) => name).filter((name) => !name.startsWith('_Z'));
      image = yield* this.#describe(instances, found);
    }
    const { paths, complete } = this.#includes;
    return { ...image, dependencies: paths, ...(!complete && { uncacheable: true }) };
  }

  *#describe(instances: readonly string[], guesses: readonly string[]): Steps<Image> {
    for (;;) {
      const names = [...new Set([...instances, ...guesses])];
      const result = yield* this.#compile(names);
      if (result.succeeded) return this.#imageOf(result, names);
      if (guesses.length === 0 || !NAME_ERROR.test(result.log)) {
        throw this.#errorFor(result.log, instances);
      }
      const sound = guesses.filter((name) => !isRefused(name, result.log));
      guesses = sound.length < guesses.length ? sound : [];
    }
  }

  #compile(names: readonly string[]): Steps<CompileResult> {
    const { text, fileName } = this.#source;
    return resultOf(
      nvrtcCompile(this.#nvrtc.library, {
        source: named(fileName, text),
        fileName: PROGRAM_NAME,
        headers: { ...this.#includes.copies, ...builtInHeaders() },
        options: this.#options,
        nameExpressions: names.flatMap((name) => [`&${name}`, probeExpression(name)]),
      }),
    );
  }

  #imageOf({ image, loweredNames }: CompileResult, names: readonly string[]): Image {
    const label = `What flags.cuda made of ${this.#source.fileName}`;
    const { bytes, manifest } = chooseImage([image], this.#target, label);
    const described = names.map((name, index): KernelEntry => {
      const [symbol, probe] = loweredNames.slice(2 * index);
      const declared = findDeclarations(this.#includes.texts.join('\n'), name);
      return { name, symbol, ...decodeProbe(name, probe, declared) };
    });
    const others = manifest.kernels.filter(
      ({ name, symbol }) =>
        probeTag(symbol) === undefined &&
        sourceName(symbol)?.isTemplate !== true &&
        !described.some((kernel) => kernel.name === name || kernel.symbol === symbol),
    );
    return { bytes, manifest: { ...manifest, kernels: [...described, ...others] } };
  }

  #errorFor(rawLog: string, instances: readonly string[]): OffloadError {
    const { fileName } = this.#source;
    const log = rawLog.replaceAll(PROGRAM_NAME, () => fileName).trim();
    const reason = NAME_ERROR.exec(log)?.[1];
    if (reason !== undefined && !SOURCE_ERROR.test(log)) {
      const name = instances.find((each) => isRefused(each, log)) ?? instances.join(' or ');
      return new OffloadError(
        'ERR_SYMBOL_NOT_FOUND',
        `${fileName} has no kernel ${name}: ${reason}. Check its name and template arguments.`,
      );
    }
    const advice = TOOLKIT_HEADER.test(log)
      ? "\nThe toolkit's headers do not come with NVRTC. Install them (conda-forge's " +
        'cuda-cudart-dev and cuda-cccl, or the CUDA toolkit), and set CUDA_HOME or includeDirs.'
      : '';
    return new OffloadError('ERR_COMPILE', `${fileName} did not compile:\n${log}${advice}`);
  }
}

/** The log quotes each name expression that it has an error for. */
function isRefused(name: string, log: string): boolean {
  return log.includes(`nv_mangled_name &${name}\n`);
}
