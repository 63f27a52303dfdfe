// What is behind a user's Kernel: its name, and its loaded form on each device.
import { OffloadError } from '../base/errors.js';
import type { Task } from '../base/task.js';
import type { Parameter } from '../images/image.js';
import { LoadedKernel } from './loaded-kernel.js';
import type { LocalModule } from './local-module.js';
import type { DeviceContext, ModuleLoad } from './module-load.js';

export class KernelState {
  readonly local: LocalModule;
  readonly name: string;
  /** The user's `params`, for an image that does not say what the kernel takes. */
  readonly #given: readonly Parameter[] | undefined;
  readonly #loaded = new Map<DeviceContext, LoadedKernel>();
  /** Most programs use one device, and these two spare its launches a lookup. */
  #lastContext: DeviceContext | undefined;
  #last: LoadedKernel | undefined;

  constructor(local: LocalModule, name: string, given: readonly Parameter[] | undefined) {
    this.local = local;
    this.name = name;
    this.#given = given;
  }

  /** Returns undefined unless the kernel is loaded there and the device is running. */
  readyOn(context: DeviceContext): LoadedKernel | undefined {
    if (context !== this.#lastContext) {
      this.#last = this.#loaded.get(context);
      this.#lastContext = context;
    }
    const { state } = context.transactions;
    return this.#last?.epoch === state.epoch && state.isRunning ? this.#last : undefined;
  }

  /** Starts the next step of loading. Returns its task, or undefined once the kernel is ready. */
  loadingTask(context: DeviceContext): Task<void> | undefined {
    while (this.readyOn(context) === undefined) {
      const load = this.local.loadFor(context);
      const task = load.nextTask(this.name);
      if (task !== undefined) return task;
      if (!load.isCurrent) continue;
      this.#loaded.set(context, this.#describe(load));
      this.#lastContext = undefined;
    }
    return undefined;
  }

  /** Blocks to compile and load the kernel, if need be. */
  loadOn(context: DeviceContext): LoadedKernel {
    for (;;) {
      this.loadingTask(context)?.finish();
      const ready = this.readyOn(context);
      if (ready !== undefined) return ready;
    }
  }

  #describe(load: ModuleLoad): LoadedKernel {
    const { entry, types, info } = load.functionOf(this.name);
    const hasNone = info.parameters?.length === 0;
    const parameters = entry.parameters ?? this.#given ?? (hasNone ? [] : undefined);
    if (parameters === undefined) {
      throw new OffloadError(
        'ERR_INVALID_ARGUMENT',
        `A precompiled image does not say what "${this.name}" takes. Give its types, as in ` +
          `kernel('${this.name}', { params: ['int', 'const float*'] }).`,
      );
    }
    const isFromUser = entry.parameters === undefined;
    return new LoadedKernel(this.name, info, load, { parameters, types, isFromUser });
  }
}
