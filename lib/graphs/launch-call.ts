// A captured launch. It binds its pointers as an ordinary launch does, but only to present data.
import { transferOf } from '../arrays/copy-parts.js';
import type { Span } from '../arrays/device-array.js';
import type { Task } from '../base/task.js';
import type { LaunchSpec } from '../commands/writer.js';
import { Arguments } from '../launch/arguments.js';
import { Bindings } from '../launch/bindings.js';
import { launch } from '../launch/launch.js';
import { Geometry } from '../launch/shape.js';
import { LAUNCH, UPDATE } from '../mapping/call-kinds.js';
import { FROM, MapType, TO } from '../mapping/clause.js';
import { type Group, Plan } from '../mapping/plan.js';
import type { KernelState } from '../modules/kernel-state.js';
import type { LoadedKernel } from '../modules/loaded-kernel.js';
import { Flag } from '../native/layouts/commands.js';
import { Access } from '../transactions/encoder.js';
import type { Retry } from '../transactions/retry.js';
import type { Completion, Submission } from '../transactions/transactions.js';
import { addCopy } from './array-calls.js';
import type { Call } from './call.js';
import type { GraphContext } from './context.js';
import { type Needs, resolvePresent } from './needs.js';
import type { ProgramBuilder } from './program.js';
import { UpdateCall } from './update-call.js';

/** A launch's arguments as they are packed and bound. It is large, so a capture's launches share one. */
export class Binder {
  readonly geometry = new Geometry();
  readonly packed = new Arguments(new Plan(LAUNCH));
  readonly bindings = new Bindings(this.packed);
}

export class LaunchCall implements Call {
  readonly label: string;
  readonly #context: GraphContext;
  readonly #binder: Binder;
  readonly #state: KernelState;
  readonly #shape: object;
  #values: readonly unknown[];
  /** These three are known after `check`. The updates stand for the clauses with `always`. */
  #kernel!: LoadedKernel;
  #uploads: UpdateCall | undefined;
  #downloads: UpdateCall | undefined;

  /** `values` are a snapshot. */
  constructor(
    context: GraphContext,
    binder: Binder,
    state: KernelState,
    shape: unknown,
    values: readonly unknown[],
  ) {
    const geometry = new Geometry();
    geometry.parse(shape);
    this.label = `launch of ${state.name}`;
    this.#context = context;
    this.#binder = binder;
    this.#state = state;
    this.#shape = geometry.snapshot();
    this.#values = values;
  }

  loadingTask(): Task<void> | undefined {
    return this.#state.loadingTask(this.#context);
  }

  check(needs: Needs): void {
    const { packed } = this.#binder;
    this.#kernel = this.#state.loadOn(this.#context);
    // A flat kernel takes no view by value, so this lets go of the snapshot's copies of them.
    if (this.#kernel.isFlat) this.#values = [...this.#values];
    this.#pack();
    const bind = (): Retry | undefined => {
      for (let i = 0; i < packed.arrayCount; i++) needs.addSpan(packed.arrays[i] as Span);
      return this.#bind(undefined);
    };
    void this.#context.transactions.run(undefined, 0, bind, undefined);
    needs.addPlan(packed.plan);
    this.#uploads = this.#updateFor(MapType.Upload, TO);
    this.#downloads = this.#updateFor(MapType.Download, FROM);
    this.#uploads?.check(needs);
    this.#downloads?.check(needs);
  }

  build(builder: ProgramBuilder): void {
    const { packed, bindings, geometry } = this.#binder;
    const kernel = this.#kernel;
    this.#pack();
    if (geometry.isEmpty) return;
    const { plan, tables, tablesItem } = packed;
    const image = tablesItem < 0 ? undefined : plan.items[tablesItem].host;
    const original = image && builder.scratch(image.bytes);
    // What a kernel writes to a table must be gone by the next replay, so it gets a fresh copy.
    const isWritable = tables.some(({ pointer }) => !pointer.isReadOnly);
    const copy = original && isWritable ? builder.scratch(original.bytes) : undefined;

    this.#uploads?.build(builder);
    builder.locked(() => {
      const retry = this.#bind(copy ?? original);
      if (retry !== undefined) return retry;
      if (original) {
        // No call waits for this upload. If it fails, the replays report that.
        const flags = Flag.Overwrites | Flag.Quiet | Flag.Prepares;
        builder.uploadOnce(transferOf(original, image, false, Access.Exclusive, flags));
        if (copy) addCopy(builder, copy, original, copy);
      }
      const blocks = bindings.blocks.slice(0, bindings.blockCount);
      const uses = blocks.map((block) => ({ block, access: Access.Shared }));
      builder.addSteps(uses, (writer) => {
        writer.launch(this.#spec());
      });
      builder.countLaunch(kernel);
      return undefined;
    });
    this.#downloads?.build(builder);
  }

  issue(submission: Submission): Completion {
    return launch(this.#context, submission, this.#state, this.#shape, this.#values);
  }

  #pack(): void {
    const { geometry, packed } = this.#binder;
    geometry.parse(this.#shape);
    geometry.check(this.#context.info, this.#kernel);
    packed.pack(this.#kernel, this.#context.device, this.#values);
  }

  /** Fills in the pointers, under the lock. With no `tables`, those that lead there are only checked. */
  #bind(tables: Span | undefined): Retry | undefined {
    const { mapper, transactions } = this.#context;
    const { packed, bindings } = this.#binder;
    const { plan, tablesItem } = packed;
    const retry = resolvePresent(mapper.table, plan, transactions.state.handle, tablesItem);
    if (retry !== undefined) return retry;
    if (tablesItem >= 0) {
      const group = plan.items[tablesItem].group as Group;
      group.block = tables?.buffer.block ?? 0;
      group.deviceOffset = (tables?.address ?? 0) - group.start;
    }
    bindings.bindGroups();
    bindings.bindDeviceArrays();
    if (tablesItem >= 0) packed.finishTables();
    bindings.bindGlobals(this.#kernel);
    return undefined;
  }

  #updateFor(direction: MapType, mapType: number): UpdateCall | undefined {
    const { plan } = this.#binder.packed;
    const required = direction | MapType.Always;
    const items = plan.items
      .slice(0, plan.itemCount)
      .filter((item) => (item.mapType & required) === required);
    if (items.length === 0) return undefined;
    const update = new Plan(UPDATE);
    for (const { host, options } of items) update.add(host, mapType, options);
    return new UpdateCall(this.#context, update);
  }

  #spec(): LaunchSpec {
    const { packed, bindings, geometry } = this.#binder;
    const { info, argumentBytes, offsets } = this.#kernel;
    return {
      handle: info.handle,
      flags: bindings.flagsFor(this.#kernel, this.#context.transactions.state),
      geometry: geometry.words,
      argumentWords: packed.words,
      argumentBytes,
      offsets,
      poisonWords: bindings.poisonWords,
      blockCount: bindings.blockCount,
    };
  }
}
