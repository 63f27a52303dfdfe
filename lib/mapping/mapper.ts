// The mapping rules: what entering, leaving and updating do to the table. Each method runs in a
// transaction. It refuses a bad call, or asks to retry, before it encodes any command.
import { OffloadError } from '../base/errors.js';
import { waitForLastCopy } from '../memory/block.js';
import { describeView, detachedError } from '../memory/host-view.js';
import { Count, isHeld } from '../shared/holders.js';
import { isLive, serialOf } from '../shared/records.js';
import { isObserved } from '../tools/tools.js';
import type { CommandEncoder } from '../transactions/encoder.js';
import type { Retry } from '../transactions/retry.js';
import type { Transactions } from '../transactions/transactions.js';
import { MapType } from './clause.js';
import { noteClauses, noteGroup } from './outcomes.js';
import { PlainCalls } from './plain-calls.js';
import type { Group, Item, Plan } from './plan.js';
import { isPermanent, MappingTable } from './table.js';
import { Transfers } from './transfers.js';

export class Mapper {
  readonly table: MappingTable;
  readonly plain: PlainCalls;
  readonly #transactions: Transactions;
  readonly #transfers: Transfers;

  constructor(encoder: CommandEncoder) {
    this.#transactions = encoder.transactions;
    this.table = new MappingTable(encoder.transactions);
    this.plain = new PlainCalls(encoder, this.table);
    this.#transfers = new Transfers(encoder);
  }

  readonly enter = (plan: Plan): Retry | undefined => this.#enter(plan, Count.Dynamic);

  readonly beginRegion = (plan: Plan): Retry | undefined => this.#enter(plan, Count.Hold);

  readonly update = (plan: Plan): Retry | undefined => {
    const retry = this.#resolveLive(plan, MapType.Upload | MapType.Download);
    if (retry !== undefined) return retry;
    for (let i = 0; i < plan.groupCount; i++) {
      const group = plan.groups[i];
      if (group.mapping === 0) continue;
      if (group.mapType & MapType.Upload) this.#transfers.copy(plan, group, MapType.Upload);
      if (group.mapType & MapType.Download) this.#transfers.copy(plan, group, MapType.Download);
    }
    if (isObserved()) noteClauses(this.#transactions.observer, plan);
    return undefined;
  };

  readonly exit = (plan: Plan): Retry | undefined => {
    const { table } = this;
    plan.measure(this.#transactions.state.handle);
    const retry = table.resolve(plan);
    if (retry !== undefined) return retry;
    if (plan.detached !== undefined) refuseDetachedIfAbsent(plan);
    for (let i = 0; i < plan.groupCount; i++) {
      const group = plan.groups[i];
      if (group.mapping === 0 || !isLive(group.mapping, group.serial)) continue;
      if (group.mapType & MapType.Delete) table.holders.releaseAll(group.mapping, Count.Dynamic);
      this.#leave(plan, group, true, table.release(group.mapping));
    }
    if (isObserved()) noteClauses(this.#transactions.observer, plan);
    return undefined;
  };

  /** `plan` is the one that began the region, so its groups still know their mappings. */
  endRegion(plan: Plan, copiesBack: boolean): void {
    for (let i = 0; i < plan.groupCount; i++) {
      const group = plan.groups[i];
      if (!isLive(group.mapping, group.serial)) continue;
      this.table.holders.releaseOwn(group.mapping, Count.Hold);
      this.#leave(plan, group, copiesBack, !isHeld(group.mapping));
      if (isObserved()) noteGroup(this.#transactions.observer, plan, group);
      group.mapping = 0;
    }
  }

  /** Gives each group a block: its mapping's if it is present, or else one from the pool. */
  bind(plan: Plan): Retry | undefined {
    return this.#resolveLive(plan, MapType.Always) ?? this.#transfers.takeBlocks(plan);
  }

  /**
   * With `afterKernel`, this encodes a bound launch's copies. Its holds would begin and end in one
   * transaction, so no count changes, and absent data never enters the table.
   */
  beforeKernel(plan: Plan): void {
    for (let i = 0; i < plan.groupCount; i++) this.#transfers.copyIn(plan, plan.groups[i]);
  }

  afterKernel(plan: Plan): void {
    for (let i = 0; i < plan.groupCount; i++) {
      const group = plan.groups[i];
      this.#transfers.copyOut(plan, group, group.mapping === 0);
      if (group.mapping === 0) this.#transactions.pool.release(group.block);
    }
    if (isObserved()) noteClauses(this.#transactions.observer, plan);
  }

  #enter(plan: Plan, count: Count): Retry | undefined {
    const { table } = this;
    const retry = this.bind(plan);
    if (retry !== undefined) return retry;
    for (let i = 0; i < plan.groupCount; i++) {
      const group = plan.groups[i];
      const { host } = plan.ordered[group.first];
      this.#transfers.copyIn(plan, group);
      if (group.mapping === 0) {
        const address = group.start + group.deviceOffset;
        group.mapping = table.create(group, group.block, address, plan.nameOf(group), count, host);
        group.serial = serialOf(table.remember(host, group.mapping));
      } else if (count === Count.Hold) {
        // The region's body may write host bytes that another queue has yet to upload.
        waitForLastCopy(this.#transactions.writer, group.block);
        table.holders.add(group.mapping, count, host);
      } else if (!isPermanent(group.mapping)) {
        table.holders.add(group.mapping, count, host);
      }
    }
    if (isObserved()) noteClauses(this.#transactions.observer, plan);
    return undefined;
  }

  /** Copies back and ends the mapping as the rules say, once the group's reference is released. */
  #leave(plan: Plan, group: Group, copiesBack: boolean, wasLast: boolean): void {
    let ends = wasLast;
    const required = ends ? MapType.Download : MapType.Download | MapType.Always;
    if (!copiesBack) group.mapType &= ~MapType.Download;
    if ((group.mapType & required) === required) {
      const loss = this.#transactions.state.lossError();
      const detached = plan.detached && detachedAmong(plan, group, required);
      plan.lateError ??= detached ? detachedError(detached.host, detached.name) : loss;
      if (loss) group.mapType &= ~MapType.Download;
      if (detached) ends = true;
    }
    this.#transfers.copyOut(plan, group, ends);
    if (ends) this.table.end(group.mapping);
  }

  /** Resolves a plan that must have no detached view. `copying` are the map types that copy. */
  #resolveLive(plan: Plan, copying: number): Retry | undefined {
    plan.measure(this.#transactions.state.handle);
    if (plan.detached === undefined) return this.table.resolve(plan);
    return this.#refuseDetached(plan, plan.detached, copying);
  }

  /** A failed call changes nothing, so the mappings that it would have copied are ended apart. */
  #refuseDetached(plan: Plan, first: Item, copying: number): Retry {
    return () => {
      this.#transactions.state.ifRunning(() => {
        for (const { isDetached, mapType, host } of plan.ordered.slice(0, plan.orderedCount)) {
          const mapping = isDetached && mapType & copying ? this.table.overlapping(host) : 0;
          if (mapping !== 0) this.table.end(mapping);
        }
      });
      throw detachedError(first.host, first.name);
    };
  }
}

function detachedAmong(plan: Plan, group: Group, required: number): Item | undefined {
  return plan.ordered
    .slice(group.first, group.last + 1)
    .find((item) => item.isDetached && (item.mapType & required) === required);
}

function refuseDetachedIfAbsent(plan: Plan): void {
  for (const item of plan.items.slice(0, plan.itemCount)) {
    const { isDetached, wasMapped, mapType, group, host, name } = item;
    if (!isDetached) continue;
    if (!wasMapped) throw detachedError(host, name);
    // This call dropped the mapping on an earlier attempt, so its other releases must stand too.
    if (group?.mapping === 0 && mapType & MapType.Download) {
      plan.lateError ??= detachedError(host, name);
    }
  }
}

/** Call it before a region ends, since the region's body may have detached its buffers. */
export function noticeDetached(plan: Plan): void {
  for (const item of plan.ordered.slice(0, plan.orderedCount)) {
    item.isDetached = !item.host.refresh();
    if (item.isDetached) plan.detached ??= item;
  }
}

/** Call it after a region ends. It gives the error for results whose mapping had already gone. */
export function lostResults(plan: Plan): OffloadError | undefined {
  const item = plan.ordered
    .slice(0, plan.orderedCount)
    .find(({ mapType, group }) => mapType & MapType.Download && group?.mapping !== 0);
  if (item === undefined) return undefined;
  if (item.isDetached) return detachedError(item.host, item.name);
  return new OffloadError(
    'ERR_STALE_HANDLE',
    `Nothing was copied back to ${describeView(item.host, item.name)}: its mapping was dropped ` +
      "during the region, by a shutdown or with its module. Do that after the region's end.",
  );
}
