// Loads one module on one device. The result lasts until the device shuts down. The slow work runs
// in one task at a time. Tools are told, and globals mapped, only between tasks, so a callback that
// uses the module never re-enters one.
import { hasCode, OffloadError, toOffloadError, warn } from '../base/errors.js';
import { resultOf, type Steps, Task } from '../base/task.js';
import type { Builder } from '../compiler/builder.js';
import type { Image, KernelEntry, Manifest, Target } from '../images/image.js';
import {
  findKernel,
  isTemplateInstance,
  symbolNotFound,
  variableSymbol,
} from '../images/symbols.js';
import type { BoundGlobal, PermanentMappings } from '../mapping/permanent.js';
import type { HostView } from '../memory/host-view.js';
import {
  type FunctionInfo,
  type LoadKey,
  nativeModules,
  type VariableInfo,
} from '../native/modules.js';
import { thisThread } from '../shared/thread.js';
import { type Details, Frame, report } from '../tools/operations.js';
import { isObserved, type Pointer } from '../tools/tools.js';
import type { Submission, Transactions } from '../transactions/transactions.js';

/** What loading needs of a device. */
export interface DeviceContext {
  readonly transactions: Transactions;
  readonly target: Target;
  readonly permanent: PermanentMappings;
  /** The uploads of globals go here. */
  readonly submission: Submission;
}

/** What loading needs of a module. */
export interface Loadable {
  readonly label: string;
  readonly id: number;
  readonly builder: Builder;
  /** The kernels that the program has named so far. */
  readonly kernelNames: ReadonlySet<string>;
  readonly globals: ReadonlyMap<string, { readonly host: HostView }>;
}

export interface FoundFunction {
  readonly entry: KernelEntry;
  readonly types: Manifest['types'];
  readonly info: FunctionInfo;
}

type Step = 'image' | `kernel ${string}` | `variable ${string}`;

/** Each launch tells the checker of these, so their number is bounded. */
const MOST_NAMED_VARIABLES = 64;

const warnedOfUnchecked = new WeakSet<Loadable>();

export class ModuleLoad {
  readonly epoch: number;
  readonly context: DeviceContext;
  /** Every kernel of the module counts as using all of these. */
  readonly globals: BoundGlobal[] = [];
  /** The device variables that findings can name. It is empty unless the code is checked. */
  checkedVariables: readonly Pointer[] = [];
  readonly #functions = new Map<string, FoundFunction>();
  readonly #module: Loadable;
  readonly #key: LoadKey;
  readonly #variables = new Map<string, VariableInfo>();
  readonly #bound = new Map<string, HostView>();
  readonly #failures = new Map<Step, unknown>();
  readonly #unreportedLoads: Details[] = [];
  #manifests: Manifest[] = [];
  #task: Task<void> | undefined;

  constructor(module: Loadable, context: DeviceContext, epoch: number) {
    this.epoch = epoch;
    this.context = context;
    this.#module = module;
    this.#key = [context.transactions.state.handle, epoch, module.id];
  }

  /** False once the device has shut down. */
  get isCurrent(): boolean {
    const { state } = this.context.transactions;
    return state.isRunning && state.epoch === this.epoch;
  }

  /** One for each image that this thread knows to be loaded. */
  get manifests(): readonly Manifest[] {
    return this.#manifests;
  }

  /** Whether any thread has loaded the module here. */
  get isLoaded(): boolean {
    try {
      return nativeModules.loadedManifests(...this.#key).length > 0;
    } catch {
      return false;
    }
  }

  /**
   * Returns a task to wait for before calling again; or undefined once the module, its globals and
   * the kernel are ready, or the device has shut down.
   */
  nextTask(kernel: string | undefined): Task<void> | undefined {
    while (this.isCurrent) {
      if (this.#task?.settled === false) return this.#task;
      if (this.#reportLoads()) continue;
      if (!this.#takeStep(kernel)) break;
    }
    return undefined;
  }

  /** Call it only for a kernel that `nextTask` has made ready. */
  functionOf(kernel: string): FoundFunction {
    return this.#functions.get(kernel) as FoundFunction;
  }

  unbind(name: string): void {
    const [host, variable] = [this.#bound.get(name), this.#variables.get(name)];
    this.#bound.delete(name);
    if (host && variable && this.isCurrent) this.context.permanent.unbindGlobal(host, variable);
  }

  #reportLoads(): boolean {
    const loads = this.#unreportedLoads.splice(0);
    if (loads.length === 0 || !isObserved()) return false;
    for (const details of loads)
      report(new Frame('moduleLoad', this.context.transactions.device, details));
    return true;
  }

  /** Starts the next step of loading. Returns false if nothing is left to do. */
  #takeStep(kernel: string | undefined): boolean {
    if (this.#manifests.length === 0) return this.#start('image', this.#loadFirst());
    for (const [name, { host }] of this.#module.globals) {
      if (this.#bound.has(name)) continue;
      const variable = this.#variables.get(name);
      if (variable === undefined) return this.#start(`variable ${name}`, this.#findVariable(name));
      this.#bind(name, host, variable);
      return true;
    }
    if (kernel === undefined || this.#functions.has(kernel)) return false;
    return this.#start(`kernel ${kernel}`, this.#findFunction(kernel));
  }

  #bind(name: string, host: HostView, variable: VariableInfo): void {
    // The name is marked as bound first, since a tool hears of the upload before this returns.
    this.#bound.set(name, host);
    try {
      const { permanent, submission } = this.context;
      const bound = permanent.bindGlobal(submission, this.epoch, name, host, variable);
      if (bound) this.globals.push(bound);
    } catch (error) {
      this.#bound.delete(name);
      throw error;
    }
  }

  /**
   * Starts a step's task. If the step failed before, this throws that failure once, and the next
   * call tries again.
   */
  #start(step: Step, steps: Steps<void>): true {
    if (this.#failures.has(step)) {
      const failure = this.#failures.get(step);
      this.#failures.delete(step);
      throw failure;
    }
    this.#task = new Task(this.#keepingFailure(step, steps));
    return true;
  }

  *#keepingFailure(step: Step, steps: Steps<void>): Steps<void> {
    try {
      yield* steps;
    } catch (error) {
      this.#failures.set(step, error);
      if (step === 'image' && this.isCurrent) {
        this.#unreportedLoads.push({ name: this.#module.label, error: toOffloadError(error) });
      }
    }
  }

  #readManifests(): Manifest[] {
    const texts = nativeModules.loadedManifests(...this.#key);
    return (this.#manifests = texts.map((text) => JSON.parse(text) as Manifest));
  }

  *#loadFirst(): Steps<void> {
    if (this.#readManifests().length > 0) return;
    const { builder, kernelNames } = this.#module;
    const instances = [...kernelNames].filter(isTemplateInstance).sort();
    yield* this.#load(0, yield* builder.firstImage(this.context.target, instances));
  }

  *#load(slot: number, { bytes, manifest }: Image): Steps<void> {
    const text = JSON.stringify(manifest);
    const usable = manifest.kernels.filter(({ refusal }) => !refusal).map(({ symbol }) => symbol);
    // A compressed image has no manifest, so only the names asked for are known.
    const kernels = manifest.kernels.length > 0 ? usable : [...this.#module.kernelNames];
    const job = nativeModules.loadImage(...this.#key, slot, bytes, text, thisThread, kernels);
    if (yield* resultOf(job)) {
      this.#unreportedLoads.push({ name: this.#module.label, bytes: bytes.length });
      logPaths(this.#module.label, manifest);
    }
    this.#readManifests();
  }

  *#findVariable(name: string): Steps<void> {
    const [manifest] = this.#manifests;
    const symbol = variableSymbol(manifest, name) ?? name;
    try {
      this.#variables.set(name, yield* resultOf(nativeModules.findVariable(...this.#key, symbol)));
    } catch (error) {
      if (!hasCode(error, 'ERR_SYMBOL_NOT_FOUND')) throw error;
      throw symbolNotFound('variable', name, this.#module.label, manifest.variables);
    }
  }

  *#findFunction(name: string): Steps<void> {
    const { builder, label } = this.#module;
    const source = builder.sourceFor(this.context.target);
    let found = findKernel(this.#readManifests(), name);
    while (found === undefined && source && isTemplateInstance(name)) {
      const image = yield* builder.compile(this.context.target, source, [name]);
      if (findKernel([image.manifest], name) === undefined) break;
      if (image.manifest.variables.length > 0) throw namedTooLate(name, label);
      if (!findKernel(this.#readManifests(), name))
        yield* this.#load(this.#manifests.length, image);
      found = findKernel(this.#manifests, name);
    }
    const notFound = (): OffloadError =>
      symbolNotFound(
        'kernel',
        name,
        label,
        this.#manifests.flatMap(({ kernels }) => kernels),
      );
    if (found === undefined && source) throw notFound();
    // A compressed image has no manifest, but its driver may know the name.
    const { entry, slot } = found ?? { entry: { name, symbol: name }, slot: 0 };
    if (entry.refusal) throw new OffloadError(entry.refusal.code, entry.refusal.message);
    try {
      const { symbol, parameters, layout } = entry;
      const info = yield* resultOf(
        nativeModules.findFunction(...this.#key, slot, symbol, !parameters),
      );
      if (this.context.target.isChecked) yield* this.#prepareCheck(info);
      const { types } = this.#manifests[slot];
      this.#functions.set(name, {
        entry,
        types,
        info: layout ? { ...info, parameters: layout } : info,
      });
    } catch (error) {
      throw hasCode(error, 'ERR_SYMBOL_NOT_FOUND') ? notFound() : error;
    }
  }

  *#prepareCheck({ isChecked }: FunctionInfo): Steps<void> {
    if (!isChecked) warnOfUnchecked(this.#module);
    if (!isChecked || this.#functions.size > 0) return;
    const found: Pointer[] = [];
    for (const { name, symbol } of this.#manifests[0].variables.slice(0, MOST_NAMED_VARIABLES)) {
      try {
        const variable = yield* resultOf(nativeModules.findVariable(...this.#key, symbol));
        found.push({ ...variable, name, parameter: name });
      } catch (error) {
        // A const variable is refused, and no finding could be about one.
        if (!hasCode(error, 'ERR_INVALID_ARGUMENT') && !hasCode(error, 'ERR_SYMBOL_NOT_FOUND'))
          throw error;
      }
    }
    this.checkedVariables = found;
  }
}

function warnOfUnchecked(module: Loadable): void {
  if (warnedOfUnchecked.has(module)) return;
  warnedOfUnchecked.add(module);
  const why =
    module.builder.whyUnchecked ??
    'the thread that loaded it first could not check it, or has the check off.';
  warn('ERR_UNSUPPORTED', `OFFLOAD_CHECK cannot see inside the kernels of ${module.label}: ${why}`);
}

function logPaths(label: string, { kernels, fallback }: Manifest): void {
  const log = process.getBuiltinModule('node:util').debuglog('gpu-offload');
  if (fallback !== undefined) log('%s takes the cxx engine: %s', label, fallback);
  for (const { name, path } of kernels) {
    if (path) log('kernel %s of %s takes the path "%s": %s', name, label, path.name, path.reason);
  }
}

function namedTooLate(name: string, label: string): OffloadError {
  return new OffloadError(
    'ERR_UNSUPPORTED',
    `"${name}" was first named after ${label} was loaded, and a second image could not share ` +
      'its device variables. Name it with module.kernel() before the first launch.',
  );
}
