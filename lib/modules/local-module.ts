// A registered module, as this thread sees it. Identical modules in one thread share one of these.
import { Builder } from '../compiler/builder.js';
import type { ModuleSpec } from '../compiler/source/module-spec.js';
import type { HostView } from '../memory/host-view.js';
import { Frame, report } from '../tools/operations.js';
import { isObserved } from '../tools/tools.js';
import { ModuleLoad, type Loadable, type DeviceContext } from './module-load.js';
import { boundElsewhere, type Registration, registry } from './registry.js';

interface Global {
  readonly host: HostView;
  readonly binding: number;
}

const modules = new Set<LocalModule>();
/** The newest module with each key. */
const byKey = new Map<string, LocalModule>();

/** The devices that this thread knows of, by handle. */
export const contexts = new Map<number, DeviceContext>();

export class LocalModule implements Loadable {
  readonly label: string;
  readonly builder: Builder;
  readonly kernelNames = new Set<string>();
  readonly globals = new Map<string, Global>();
  readonly #key: string;
  readonly #registration: Registration;
  readonly #loads = new Map<DeviceContext, ModuleLoad>();
  #users = 0;

  /** The caller must retain the result. */
  static for(spec: ModuleSpec): LocalModule {
    const known = byKey.get(spec.key);
    if (known && registry.isListed(known.#registration)) return known;
    const module = new LocalModule(spec);
    modules.add(module);
    byKey.set(spec.key, module);
    return module;
  }

  private constructor(spec: ModuleSpec) {
    this.label = spec.label;
    this.builder = new Builder(spec, () => {
      // An included file has changed. The key no longer identifies this code, so later
      // registrations must not share it.
      if (modules.has(this)) registry.unlist(this.#registration);
    });
    this.#key = spec.key;
    this.#registration = registry.register(spec.key);
  }

  get id(): number {
    return this.#registration.id;
  }

  /** Keeps the module registered until `release`. Code that waits for its tasks must retain it. */
  retain(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users === 0) this.#unregister();
  }

  /** Starts the device, and returns the module's load there. Its `nextTask` does the work. */
  loadFor(context: DeviceContext): ModuleLoad {
    context.transactions.ensureRunning();
    return this.#currentLoad(context);
  }

  bindGlobal(name: string, host: HostView): void {
    const bound = this.globals.get(name)?.host;
    if (bound) {
      if (bound.refresh() && bound.start === host.start && bound.end === host.end) return;
      throw boundElsewhere(name, bound);
    }
    const binding = registry.bind(this.#registration, name, host);
    this.globals.set(name, { host, binding });
    this.retain();
    try {
      for (const context of contexts.values()) this.#mapGlobalsIfLoaded(context);
    } catch (error) {
      this.globals.delete(name);
      for (const load of this.#loads.values()) load.unbind(name);
      registry.unbind(binding);
      throw error;
    } finally {
      this.release();
    }
  }

  #mapGlobalsIfLoaded(context: DeviceContext): void {
    const { state } = context.transactions;
    if (!state.isRunning || state.lost) return;
    const load = this.#currentLoad(context);
    if (!load.isLoaded) return;
    for (let task = load.nextTask(undefined); task; task = load.nextTask(undefined)) task.finish();
  }

  #currentLoad(context: DeviceContext): ModuleLoad {
    const { epoch } = context.transactions.state;
    let load = this.#loads.get(context);
    if (load?.epoch !== epoch)
      this.#loads.set(context, (load = new ModuleLoad(this, context, epoch)));
    return load;
  }

  #unregister(): void {
    modules.delete(this);
    if (byKey.get(this.#key) === this) byKey.delete(this.#key);
    for (const load of this.#loads.values()) {
      for (const name of this.globals.keys()) load.unbind(name);
    }
    const bindings = Array.from(this.globals.values(), ({ binding }) => binding);
    for (const handle of registry.unregister(this.#registration, bindings)) {
      const device = contexts.get(handle)?.transactions.device;
      if (device && isObserved()) report(new Frame('moduleUnload', device, { name: this.label }));
    }
  }
}

/** This thread's modules that have bound a global to any of a view's bytes. */
export function modulesBinding({ start, end }: HostView): LocalModule[] {
  const overlaps = ({ host }: Global): boolean => host.start < end && start < host.end;
  return [...modules].filter(({ globals }) => [...globals.values()].some(overlaps));
}

/** The labels of this thread's modules that a device has loaded. */
export function modulesLoadedOn(context: DeviceContext): string[] {
  const { epoch } = context.transactions.state;
  return [...modules]
    .filter((module) => new ModuleLoad(module, context, epoch).isLoaded)
    .map(({ label }) => label);
}
