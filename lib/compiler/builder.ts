// The compiler's entry point. A Builder gets the image of one module for each device, by choosing a
// precompiled one or by compiling. It remembers them, so a device that restarts compiles nothing.
import { hasCode, OffloadError, toOffloadError, warn } from '../base/errors.js';
import type { Steps } from '../base/task.js';
import { chooseImage, findImage, findPtx, type PtxImage } from '../images/choose.js';
import type { Image, Manifest, Target } from '../images/image.js';
import { findKernel, isTemplateInstance, variableSymbol } from '../images/symbols.js';
import { CompilerFailure } from './compiler-failure.js';
import type { Source } from './compiler.js';
import { compilerFor, keyOfTarget } from './compilers.js';
import { requiredEngine } from './cpu/engine.js';
import { translateImage } from './cpu/ptx/image.js';
import { digestOfHeaders } from './source/headers.js';
import { writeListing } from './source/listing.js';
import type { ModuleSpec } from './source/module-spec.js';

/** Whether the source is at fault, so that another try would fail in the same way. */
const isSourceError = (error: unknown): boolean =>
  hasCode(error, 'ERR_COMPILE') ||
  hasCode(error, 'ERR_SYMBOL_NOT_FOUND') ||
  hasCode(error, 'ERR_UNSUPPORTED');

/** A remembered error counts only while the compiler and the headers stay as they were. */
type Result = { image: Image } | { error: unknown; identity: string; headers?: string };

export class Builder {
  readonly #spec: ModuleSpec;
  readonly #onHeadersChanged: () => void;
  readonly #results = new Map<string, Result>();
  #hasWarned = false;
  /** Why the module has prebuilt CPU code, although its target is checked. */
  whyUnchecked: string | undefined;

  /**
   * `onHeadersChanged` is called if a compile may have read headers that changed after registering.
   */
  constructor(spec: ModuleSpec, onHeadersChanged: () => void) {
    this.#spec = spec;
    this.#onHeadersChanged = onHeadersChanged;
  }

  /** Returns undefined if the target needs no compile, because the module has an image for it. */
  sourceFor(target: Target): Source | undefined {
    const { images, source, label } = this.#spec;
    return source && images && findImage(images, target, label) ? undefined : source;
  }

  /** Gets the image for a module's first load, leaving out each instance that does not compile. */
  *firstImage(target: Target, instances: readonly string[]): Steps<Image> {
    const { images = [], label } = this.#spec;
    const prebuilt = target.isChecked ? findImage(images, target, label) : undefined;
    if (prebuilt) return (yield* this.#checkedLike(prebuilt.manifest, target)) ?? prebuilt;
    const source = this.sourceFor(target);
    if (source === undefined) return yield* withPublicErrors(this.#precompiled(target));
    try {
      return yield* withPublicErrors(this.#compileValidInstances(target, source, instances));
    } catch (error) {
      // The CPU device prefers source to PTX, which has no branch for it and no other instances.
      const mayTranslate = target.kind === 'cpu' && hasCode(error, 'ERR_NO_COMPILER');
      if (!mayTranslate || requiredEngine() === 'cxx' || !findPtx(images, target, label))
        throw error;
      return yield* withPublicErrors(this.#precompiled(target));
    }
  }

  compile(target: Target, source: Source, instances: readonly string[]): Steps<Image> {
    return withPublicErrors(this.#compile(target, source, instances));
  }

  *#precompiled(target: Target): Steps<Image> {
    const { images = [], label } = this.#spec;
    const mayTranslate = target.kind === 'cpu' && !findImage(images, target, label);
    const ptx = mayTranslate ? findPtx(images, target, label) : undefined;
    if (ptx === undefined) return chooseImage(images, target, label);
    return yield* this.#translate(ptx, target);
  }

  /**
   * Prebuilt CPU code cannot be checked, so this builds the same from the source or the PTX. The
   * program must run as it does unchecked, so a failure only gives undefined.
   */
  *#checkedLike(prebuilt: Manifest, target: Target): Steps<Image | undefined> {
    const { images = [], source, label } = this.#spec;
    const ptx = findPtx(images, target, label);
    const instances = prebuilt.kernels.map(({ name }) => name).filter(isTemplateInstance);
    const builds = [
      source && { from: 'source', steps: this.#compile(target, source, instances.sort()) },
      ptx && { from: 'PTX', steps: this.#translate(ptx, target) },
    ];
    this.whyUnchecked =
      'its CPU code is prebuilt. Add the source to its images, or "--target compute_80" to its build.';
    for (const { from, steps } of builds.filter((build) => build !== undefined)) {
      let problem: string | undefined;
      try {
        const image = yield* steps;
        problem = whatIsLost(prebuilt, image.manifest);
        if (problem === undefined) return image;
      } catch (error) {
        [problem] = toOffloadError(error).message.split('\n');
      }
      this.whyUnchecked = `its CPU code is prebuilt, and its ${from} will not do instead. ${problem}`;
    }
    return undefined;
  }

  *#translate(ptx: PtxImage, target: Target): Steps<Image> {
    const { label } = this.#spec;
    if (requiredEngine() === 'cxx') throw needsPtxEngine(label);
    const key = keyOfTarget(target);
    const known = this.#results.get(key);
    if (known && 'image' in known) return known.image;
    const image = yield* translateImage(ptx, target, label);
    this.#results.set(key, { image });
    return image;
  }

  *#compileValidInstances(
    target: Target,
    source: Source,
    instances: readonly string[],
  ): Steps<Image> {
    try {
      return yield* this.#compile(target, source, instances);
    } catch (error) {
      if (instances.length === 0 || !isSourceError(error)) throw error;
    }
    // One bad name must not take the module's other kernels with it.
    yield* this.#compile(target, source, []);
    const good: string[] = [];
    for (const instance of instances) {
      try {
        yield* this.#compile(target, source, [instance]);
        good.push(instance);
      } catch (error) {
        if (!isSourceError(error)) throw error;
      }
    }
    return yield* this.#compile(target, source, good);
  }

  *#compile(target: Target, source: Source, instances: readonly string[]): Steps<Image> {
    const key = JSON.stringify([keyOfTarget(target), instances]);
    const known = this.#results.get(key);
    if (known && 'image' in known) return known.image;
    const compiler = compilerFor(target);
    const { identity } = compiler;
    const headers = digestOfHeaders(source);
    if (known?.identity === identity && known.headers === headers) throw known.error;
    if (target.kind === 'cpu') writeListing(source);
    try {
      const image = yield* compiler.compile(source, instances);
      if (headers !== this.#spec.headers || headers !== digestOfHeaders(source)) {
        this.#onHeadersChanged();
      }
      this.#warnOnce(image.warning);
      this.#results.set(key, { image });
      return image;
    } catch (error) {
      if (isSourceError(error) && headers === digestOfHeaders(source)) {
        this.#results.set(key, { error, identity, headers });
      }
      throw error;
    }
  }

  #warnOnce(warning: string | undefined): void {
    if (warning === undefined || this.#hasWarned) return;
    this.#hasWarned = true;
    warn('ERR_COMPILE', warning);
  }
}

/** Says what a program could use in `original`, but not in `substitute`. */
function whatIsLost(original: Manifest, substitute: Manifest): string | undefined {
  for (const { name, refusal } of original.kernels) {
    const entry = findKernel([substitute], name)?.entry;
    if (refusal || (entry?.parameters && !entry.refusal)) continue;
    return entry?.refusal?.message ?? `It does not describe kernel ${name}.`;
  }
  const lost = original.variables.find(({ name }) => !variableSymbol(substitute, name));
  return lost && `It lacks the variable ${lost.name}.`;
}

function needsPtxEngine(label: string): OffloadError {
  return new OffloadError(
    'ERR_INVALID_IMAGE',
    `${label} has only PTX for the CPU device, but OFFLOAD_CPU_ENGINE is "cxx". Unset it, or ` +
      'register the source.',
  );
}

function* withPublicErrors<T>(steps: Steps<T>): Steps<T> {
  try {
    return yield* steps;
  } catch (error) {
    throw error instanceof CompilerFailure ? toOffloadError(error) : error;
  }
}
