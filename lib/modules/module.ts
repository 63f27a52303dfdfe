// The handles that users hold: a registration, and a kernel in it.
import { invalidArgument, OffloadError } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import { parseParameters } from '../compiler/signatures/signature.js';
import { parseModuleOptions } from '../compiler/source/module-spec.js';
import { toHostView } from '../memory/host-view.js';
import type * as api from '../types.js';
import { KernelState } from './kernel-state.js';
import { LocalModule } from './local-module.js';

/**
 * Records a module of kernels: nothing is compiled, loaded or started. A string is CUDA C++ source.
 */
export function registerModule(module: string | api.ModuleOptions): api.Module {
  const spec = parseModuleOptions(module);
  return new Module(LocalModule.for(spec), spec.label);
}

const MOST_NAME_LENGTH = 4096;

/** A name goes into generated C++, so it must not be able to end a statement or a line. */
export function checkName(what: string, name: unknown): string {
  const isName =
    typeof name === 'string' &&
    name.length <= MOST_NAME_LENGTH &&
    /^[^\s\d]/.test(name) &&
    !/[;{}#"\\\p{Cc}]|\/[/*]/u.test(name);
  if (isName) return name;
  throw invalidArgument(
    what,
    "its name in the source, such as 'saxpy' or 'ns::scale<float>'",
    name,
  );
}

class Module implements api.Module {
  readonly #local: LocalModule;
  readonly #label: string;
  #isRegistered = true;
  /** A kernel that is named again for each launch must not load again, which copies its arguments. */
  readonly #states = new Map<string, KernelState>();

  constructor(local: LocalModule, label: string) {
    this.#local = local;
    this.#label = label;
    local.retain();
  }

  /** Throws unless the value is a module that is still registered. */
  static localOf(value: unknown): LocalModule {
    if (typeof value !== 'object' || value === null || !(#local in value)) {
      throw invalidArgument('The module', 'one from registerModule', value);
    }
    if (value.#isRegistered) return value.#local;
    throw new OffloadError(
      'ERR_STALE_HANDLE',
      `This module (${value.#label}) was unregistered. Register it again, and use its new kernels.`,
    );
  }

  kernel<A extends readonly api.Argument[]>(name: string, options?: unknown): api.Kernel<A> {
    checkName("A kernel's name", name);
    const { params } = checkOptions("A kernel's options", options, ['params']);
    const parameters = params === undefined ? undefined : parseParameters(params as string[]);
    const local = Module.localOf(this);
    local.kernelNames.add(name);
    if (parameters !== undefined) return new Kernel(this, new KernelState(local, name, parameters));
    let state = this.#states.get(name);
    if (state === undefined)
      this.#states.set(name, (state = new KernelState(local, name, undefined)));
    return new Kernel(this, state);
  }

  global(name: string, view: api.View): void {
    checkName("A global's name", name);
    const host = toHostView("A global's view", view).require(name);
    if (host.isEmpty) throw invalidArgument("A global's view", 'as long as its variable', 0);
    Module.localOf(this).bindGlobal(name, host);
  }

  unregister(): void {
    Module.localOf(this);
    this[Symbol.dispose]();
  }

  [Symbol.dispose](): void {
    if (!this.#isRegistered) return;
    this.#isRegistered = false;
    this.#local.release();
  }

  get [Symbol.toStringTag](): string {
    return 'Module';
  }
}

export const localModuleOf = (value: unknown): LocalModule => Module.localOf(value);

export class Kernel {
  readonly #module: Module;
  readonly #state: KernelState;

  constructor(module: Module, state: KernelState) {
    this.#module = module;
    this.#state = state;
  }

  /** Throws unless the value is a kernel whose module is still registered. */
  static stateOf(value: unknown): KernelState {
    if (typeof value !== 'object' || value === null || !(#state in value)) {
      throw invalidArgument('What is launched', "a kernel from module.kernel('name')", value);
    }
    Module.localOf(value.#module);
    return value.#state;
  }

  get name(): string {
    return this.#state.name;
  }

  get module(): api.Module {
    return this.#module;
  }

  get [Symbol.toStringTag](): string {
    return 'Kernel';
  }
}
