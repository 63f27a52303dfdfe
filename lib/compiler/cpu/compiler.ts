// The compiler for the CPU device, which chooses an engine for each module. The PTX engine goes
// first. Whatever it cannot run, and the cxx engine can, runs there.
import { hasCode, OffloadError, toOffloadError } from '../../base/errors.js';
import type { Steps } from '../../base/task.js';
import type { KernelEntry, Target } from '../../images/image.js';
import { findKernel } from '../../images/symbols.js';
import { CompilerFailure, shortageIn } from '../compiler-failure.js';
import type { Compiled, Compiler, Source } from '../compiler.js';
import { HOW_TO_GET_HEADERS } from '../nvidia/headers.js';
import { headersOf } from '../source/headers.js';
import { withErrorRecovery } from '../source/recovery.js';
import { cxxCompiler } from './cxx/compiler.js';
import { requiredEngine } from './engine.js';
import { CPU_MACRO, PtxCompiler } from './ptx/compiler.js';

/** What each error of the PTX engine means. Bundles keep these, so they name no path. */
const REASONS: Partial<Record<string, string>> = {
  ERR_NO_COMPILER: 'there is no NVRTC or nvcc, or the C++ compiler is too old',
  ERR_COMPILE: "NVIDIA's compiler refuses it",
  ERR_SYMBOL_NOT_FOUND: "NVIDIA's compiler refuses an instance",
  ERR_UNSUPPORTED: 'the PTX engine cannot follow its flags.cpu, or it is too large',
};

/** These ask for one of the cxx engine's ways to run a kernel. */
const CXX_MACROS = ['OFFLOAD_PLAIN_FIBERS', 'OFFLOAD_PORTABLE_FIBERS'];

const WAS_KILLED = /killed by signal|Killed/;

export const cpuCompiler = (target: Target): Compiler => new EngineChoice(target);

class EngineChoice implements Compiler {
  readonly #cxx: Compiler;
  readonly #ptx: PtxCompiler;
  readonly #mode: string;

  constructor(target: Target) {
    this.#cxx = withErrorRecovery(cxxCompiler(target), target);
    this.#ptx = new PtxCompiler(target);
    this.#mode = target.isChecked ? 'checked ' : '';
  }

  /** The PTX engine's identity covers all that the other's does. */
  get identity(): string {
    const engine = requiredEngine();
    return `${this.#mode}${engine ?? 'either'} ${(engine === 'cxx' ? this.#cxx : this.#ptx).identity}`;
  }

  *compile(source: Source, instances: readonly string[]): Steps<Compiled> {
    const engine = requiredEngine();
    if (engine) return yield* (engine === 'cxx' ? this.#cxx : this.#ptx).compile(source, instances);
    if (CXX_MACROS.some((name) => name in source.defines)) {
      return yield* this.#cxx.compile(source, instances);
    }
    if (source.debug) return yield* this.#forDebugging(source, instances);
    let translated: Compiled;
    try {
      translated = yield* this.#ptx.compile(source, instances);
    } catch (error) {
      if (hasCode(error, 'ERR_INVALID_ARGUMENT')) throw error;
      return yield* this.#afterFailure(error, source, instances);
    }
    return yield* this.#unlessCxxRunsMore(translated, source, instances);
  }

  /** Only the cxx engine can show variables, so it goes first. */
  *#forDebugging(source: Source, instances: readonly string[]): Steps<Compiled> {
    const withWarning = (translated: Compiled, why: string): Compiled => ({
      ...translated,
      warning:
        `${source.fileName} runs on the CPU device's ptx engine, where a debugger shows lines ` +
        `but no variables. The cxx engine cannot run it: ${why}`,
    });
    let compiled: Compiled;
    try {
      compiled = yield* this.#cxx.compile(source, instances);
    } catch (error) {
      if (!hasCode(error, 'ERR_COMPILE')) throw error;
      try {
        return withWarning(yield* this.#ptx.compile(source, instances), error.message);
      } catch (ofPtx) {
        throw saysMore(ofPtx, error, source) ? ofPtx : error;
      }
    }
    const refused = compiled.manifest.kernels.filter(({ refusal }) => refusal);
    if (refused.length === 0) return compiled;
    let translated: Compiled;
    try {
      translated = yield* this.#ptx.compile(source, instances);
    } catch {
      return { ...compiled, uncacheable: true };
    }
    const gained = refused.find(({ name }) =>
      isUsable(findKernel([translated.manifest], name)?.entry),
    );
    const dependencies = [...translated.dependencies, ...compiled.dependencies];
    const chosen = gained?.refusal ? withWarning(translated, gained.refusal.message) : compiled;
    return { ...chosen, dependencies };
  }

  /** A module's kernels share its variables, so they all take one engine. */
  *#unlessCxxRunsMore(
    translated: Compiled,
    source: Source,
    instances: readonly string[],
  ): Steps<Compiled> {
    const refused = translated.manifest.kernels.filter(({ refusal }) => refusal);
    if (refused.length === 0) return translated;
    let other: Compiled;
    try {
      other = yield* this.#cxx.compile(source, instances);
    } catch (error) {
      return error instanceof OffloadError ? translated : { ...translated, uncacheable: true };
    }
    const gained = refused.find(({ name }) => isUsable(findKernel([other.manifest], name)?.entry));
    const dependencies = [...translated.dependencies, ...other.dependencies];
    if (gained === undefined) return { ...translated, dependencies };
    const fallback = `the PTX engine refuses kernel ${gained.name}`;
    return { ...translated, ...other, dependencies, manifest: { ...other.manifest, fallback } };
  }

  *#afterFailure(failure: unknown, source: Source, instances: readonly string[]): Steps<Compiled> {
    let compiled: Compiled;
    try {
      compiled = yield* this.#cxx.compile(source, instances);
    } catch (error) {
      throw saysMore(failure, error, source) ? failure : error;
    }
    const { code, message } = toOffloadError(failure);
    const isOurs = !(failure instanceof OffloadError) || REASONS[code] === undefined;
    const isAboutSource = !isOurs && /COMPILE$|SYMBOL/.test(code);
    // The cxx engine takes a toolkit header for empty, and so would hide a mistake in its user.
    const { kernels } = compiled.manifest;
    if (isAboutSource && kernels.length > 0 && !kernels.some(isUsable)) throw failure;

    const fallback = isOurs
      ? 'the PTX engine failed. OFFLOAD_CPU_ENGINE=ptx shows how'
      : REASONS[code];
    // The identity does not follow every place where the missing headers may yet be installed.
    const awaitsHeaders = message.includes(HOW_TO_GET_HEADERS) && !kernels.every(isUsable);
    // A failure of the machine must not leave the slower code in the cache.
    const mayPass =
      code === 'ERR_OUT_OF_MEMORY' ||
      (isOurs && (shortageIn(message) !== undefined || WAS_KILLED.test(message)));
    return {
      ...compiled,
      manifest: { ...compiled.manifest, fallback },
      dependencies: [...compiled.dependencies, ...headersOf(source).keys()],
      ...((mayPass || awaitsHeaders) && { uncacheable: true }),
      ...(hasCode(failure, 'ERR_COMPILE') && {
        warning: yield* this.#warningFor(failure, source, instances),
      }),
    };
  }

  /** There is none if only what the CPU device sees is at fault, or the toolkit lacks a header. */
  *#warningFor(
    failure: OffloadError,
    source: Source,
    instances: readonly string[],
  ): Steps<string | undefined> {
    const mayDiffer = isWrittenForCpu(source) || source.flags.cuda !== undefined;
    const error = mayDiffer ? yield* this.#ptx.errorOnGpu(source, instances) : failure;
    if (error === undefined || error.message.includes(HOW_TO_GET_HEADERS)) return undefined;
    return (
      `An NVIDIA GPU would refuse ${source.fileName}. It runs on the CPU device's slower cxx ` +
      `engine, which OFFLOAD_CPU_ENGINE=cxx chooses without this warning.\n${error.message}`
    );
  }
}

const isUsable = (kernel: KernelEntry | undefined): boolean =>
  kernel !== undefined && !kernel.refusal;

function isWrittenForCpu(source: Source): boolean {
  const texts = [source.text, ...headersOf(source).values()];
  return source.flags.cpu !== undefined || texts.some((text) => text.includes(CPU_MACRO));
}

/** Both engines have failed. Tells whether the PTX engine's error is the one to show. */
function saysMore(ofPtx: unknown, ofCxx: unknown, source: Source): boolean {
  if (!hasCode(ofCxx, 'ERR_COMPILE')) return false;
  // A branch for the CPU device may hold C++ that NVIDIA's compiler was never meant to see.
  if (hasCode(ofPtx, 'ERR_COMPILE')) return !isWrittenForCpu(source);
  return hasCode(ofPtx, 'ERR_SYMBOL_NOT_FOUND') || ofPtx instanceof CompilerFailure;
}
