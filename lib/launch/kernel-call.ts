// The three steps of a launch: prepare, bind and encode. launch.ts runs them in a transaction.
import { type LaunchSpec, launchWords } from '../commands/writer.js';
import { LAUNCH } from '../mapping/call-kinds.js';
import type { Mapper } from '../mapping/mapper.js';
import { Plan } from '../mapping/plan.js';
import type { LoadedKernel } from '../modules/loaded-kernel.js';
import type { DeviceContext } from '../modules/module-load.js';
import type { DeviceInfo } from '../native/devices.js';
import { type Flag, WORDS_PER_COMMAND } from '../native/layouts/commands.js';
import { isObserved, wantsLaunchClauses } from '../tools/tools.js';
import type { CommandEncoder } from '../transactions/encoder.js';
import { AFTER_RESTART, type Retry } from '../transactions/retry.js';
import type { Device } from '../types.js';
import { Arguments } from './arguments.js';
import { Bindings } from './bindings.js';
import { describeKernel, describePointers } from './kernel-arrays.js';
import { Geometry } from './shape.js';

/** What a launch needs of a device. */
export interface LaunchContext extends DeviceContext {
  readonly device: Device;
  readonly info: DeviceInfo;
  readonly mapper: Mapper;
  readonly encoder: CommandEncoder;
}

let spare: KernelCall | undefined;

/** One launch in progress. It is reused by the next, so that a launch allocates next to nothing. */
export class KernelCall implements LaunchSpec {
  readonly shape = new Geometry();
  readonly #plan = new Plan(LAUNCH);
  readonly #arguments = new Arguments(this.#plan);
  readonly #bindings = new Bindings(this.#arguments);
  #context!: LaunchContext;
  #kernel!: LoadedKernel;

  readonly geometry = this.shape.words;
  readonly poisonWords = this.#bindings.poisonWords;

  /** A launch made while another is open, by a tool or a getter, gets an object of its own. */
  static take(context: LaunchContext): KernelCall {
    const call = spare ?? new KernelCall();
    spare = undefined;
    call.#context = context;
    return call;
  }

  static #setSpare(call: KernelCall): void {
    spare = call;
  }

  giveBack(): void {
    this.#arguments.clear();
    KernelCall.#setSpare(this);
  }

  /** Step 1, with no lock held: checks the shape and the arguments, and packs all but the pointers. */
  prepare(kernel: LoadedKernel, values: readonly unknown[]): void {
    this.#kernel = kernel;
    this.shape.check(this.#context.info, kernel);
    this.#arguments.pack(kernel, this.#context.device, values);
  }

  /** Step 2, under the lock: finds or takes the memory for each pointer. It encodes no command. */
  bind(): Retry | undefined {
    const { mapper, transactions } = this.#context;
    const kernel = this.#kernel;
    const bindings = this.#bindings;
    if (kernel.epoch !== transactions.state.store.generation) return AFTER_RESTART;
    if (this.shape.isEmpty) return undefined;
    if (wantsLaunchClauses() || !bindings.bindPresentViews(mapper.table)) {
      const retry = mapper.bind(this.#plan);
      if (retry !== undefined) return retry;
      bindings.bindGroups();
    }
    bindings.bindDeviceArrays();
    if (this.#arguments.tablesItem >= 0) this.#arguments.finishTables();
    bindings.bindGlobals(kernel);
    return undefined;
  }

  /** Step 3, under the lock: writes the uploads, the kernel and the downloads into the queue. */
  encode(): void {
    if (this.shape.isEmpty) return;
    const { mapper, encoder } = this.#context;
    const bindings = this.#bindings;
    mapper.beforeKernel(this.#plan);
    const details = isObserved()
      ? describeKernel(this.#kernel, this.#arguments, bindings)
      : undefined;
    const pointers =
      details && this.#kernel.info.isChecked
        ? describePointers(this.#kernel, this.#arguments, details)
        : undefined;
    encoder.launch(this, bindings.blocks, details, pointers);
    mapper.afterKernel(this.#plan);
  }

  /** The most words that `encode` can write. It is known after `prepare`. */
  get commandWords(): number {
    const { argumentBytes, globals } = this.#kernel;
    const { arrayCount } = this.#arguments;
    // A device array may need clearing first, and a tool may time the kernel.
    const others = (arrayCount + 1) * WORDS_PER_COMMAND;
    const kernel = launchWords(argumentBytes, this.#plan.itemCount + arrayCount + globals.length);
    return this.#plan.commandWords + kernel + others;
  }

  get handle(): number {
    return this.#kernel.info.handle;
  }

  get flags(): Flag {
    return this.#bindings.flagsFor(this.#kernel, this.#context.transactions.state);
  }

  get offsets(): number {
    return this.#kernel.offsets;
  }

  get argumentWords(): Int32Array {
    return this.#arguments.words;
  }

  get argumentBytes(): number {
    return this.#kernel.argumentBytes;
  }

  get blockCount(): number {
    return this.#bindings.blockCount;
  }
}
