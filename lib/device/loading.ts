// Device calls that wait, off the event loop, for a module to be compiled and loaded.
import { invalidArgument } from '../base/errors.js';
import type { Task } from '../base/task.js';
import { launch } from '../launch/launch.js';
import { Geometry } from '../launch/shape.js';
import { snapshot } from '../launch/snapshot.js';
import type { KernelState } from '../modules/kernel-state.js';
import type { LocalModule } from '../modules/local-module.js';
import type { ModuleLoad } from '../modules/module-load.js';
import { localModuleOf } from '../modules/module.js';
import { findStruct } from '../structs/struct.js';
import type { Struct } from '../types.js';
import { defer } from './backlog.js';
import type { Runtime } from './runtime.js';

export async function load(runtime: Runtime, module: unknown): Promise<void> {
  await whenLoaded(runtime, localModuleOf(module), ({ globals }) =>
    globals.length > 0 ? runtime.permanent.awaitGlobals(runtime.awaited, globals) : undefined,
  );
}

export async function struct<T>(
  runtime: Runtime,
  module: unknown,
  name: unknown,
): Promise<Struct<T>> {
  const local = localModuleOf(module);
  if (typeof name !== 'string') throw invalidArgument("A struct's name", 'a string', name);
  return whenLoaded(runtime, local, ({ manifests }) => {
    return findStruct<T>(
      manifests.map(({ types = [] }) => types),
      name,
      local.label,
    );
  });
}

/** Loads the module, and readies the kernels named so far, so that no launch of them blocks. */
function whenLoaded<T>(
  runtime: Runtime,
  local: LocalModule,
  issue: (load: ModuleLoad) => T | Promise<T>,
): Promise<T> {
  const unready = [...local.kernelNames];
  let load: ModuleLoad;
  const loadingTask = (): Task<void> | undefined => {
    for (;;) {
      load = local.loadFor(runtime);
      const task = load.nextTask(undefined) ?? kernelTask(load, unready);
      if (task !== undefined || load.isCurrent) return task;
    }
  };
  local.retain();
  return defer({
    devices: [runtime],
    blocker: () => runtime.shutdownTask() ?? loadingTask(),
    issue: () => issue(load),
    finish: () => {
      local.release();
    },
  });
}

/** Takes the kernels that are ready off the list, and returns the task that the next one waits for. */
function kernelTask(load: ModuleLoad, unready: string[]): Task<void> | undefined {
  for (; unready.length > 0; unready.pop()) {
    try {
      const task = load.nextTask(unready.at(-1));
      if (task !== undefined || !load.isCurrent) return task;
    } catch {
      // Its own launch will say what is wrong with that kernel.
    }
  }
  return undefined;
}

/** Defers a launch. Its shape and by-value arguments are read now, as they would be otherwise. */
export function launchWhenLoaded(
  runtime: Runtime,
  kernel: KernelState,
  shape: unknown,
  args: readonly unknown[],
): Promise<void> {
  const values = snapshot(args);
  const geometry = new Geometry();
  kernel.local.retain();
  try {
    geometry.parse(shape);
  } catch (error) {
    kernel.local.release();
    throw error;
  }
  return defer({
    devices: [runtime],
    blocker: () => runtime.shutdownTask() ?? kernel.loadingTask(runtime),
    issue: () => launch(runtime, runtime.awaited, kernel, geometry.snapshot(), values),
    finish: () => {
      kernel.local.release();
    },
  });
}
