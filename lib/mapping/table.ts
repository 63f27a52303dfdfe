// A device's mappings, for the whole process. Everything here runs under its lock.
import { OffloadError, warn } from '../base/errors.js';
import { NOT_POOLED, sizeClassOfBlock } from '../memory/block.js';
import { describeRange, describeView, type HostView, SHARED_SPACE } from '../memory/host-view.js';
import { nativeCheck } from '../native/check.js';
import { Mark } from '../native/layouts/block.js';
import { heap } from '../shared/heap.js';
import { Count, Holders, isHeld, totalOf } from '../shared/holders.js';
import {
  contains,
  endOf,
  type Range,
  rangeOf,
  RangeTree,
  spaceOf,
  startOf,
} from '../shared/range-tree.js';
import { Kind, MappingField } from '../shared/record-layouts.js';
import { isKind, isLive, isSetAside, serialOf } from '../shared/records.js';
import { destroyText, readText, storeText } from '../shared/text.js';
import type { Retry } from '../transactions/retry.js';
import type { Transactions } from '../transactions/transactions.js';
import type { MappingInfo } from '../types.js';
import { MapType } from './clause.js';
import type { Group, Plan } from './plan.js';
import { Spares } from './spares.js';

export const blockOf = (mapping: number): number => heap.words[mapping + MappingField.Block];
export const nameOf = (mapping: number): string | undefined =>
  readText(heap.words[mapping + MappingField.Name]);
export const isPermanent = (mapping: number): boolean => totalOf(mapping, Count.Permanent) > 0;
export const isGlobal = (mapping: number): boolean =>
  sizeClassOfBlock(blockOf(mapping)) === NOT_POOLED;
export const deviceAddressOf = (mapping: number): number =>
  heap.doubles[(mapping + MappingField.DeviceAddress) >> 1];
export const deviceAddressIn = (mapping: number, host: HostView): number =>
  deviceAddressOf(mapping) + (host.start - startOf(mapping));
export const describeMapping = (mapping: number): string =>
  describeRange(rangeOf(mapping), nameOf(mapping));

export function notPresent(host: HostView, name: string | undefined, device: string): OffloadError {
  return new OffloadError(
    'ERR_NOT_PRESENT',
    `There is no mapping of ${describeView(host, name)} on ${device}. ` +
      'Map it first, with enterData or a region.',
  );
}

export function partialOverlap(
  host: HostView,
  name: string | undefined,
  mapping: number,
): OffloadError {
  return new OffloadError(
    'ERR_PARTIAL_OVERLAP',
    `Only part of ${describeView(host, name)} lies in the mapping of ${describeMapping(mapping)}. ` +
      'End that mapping first, or map a view that holds both.',
  );
}

/** What a mapping's holder keeps alive. */
export interface Anchor {
  readonly buffer: ArrayBufferLike;
}

export class MappingTable {
  readonly holders: Holders<Anchor>;
  readonly #transactions: Transactions;
  readonly #tree: RangeTree;
  readonly #spares: Spares;
  readonly #device: number;

  constructor(transactions: Transactions) {
    const { store } = transactions.state;
    this.#transactions = transactions;
    this.#device = transactions.state.handle;
    this.#tree = new RangeTree(store, Kind.Mapping);
    this.#spares = new Spares(store);
    this.holders = new Holders(store, (mapping) => {
      if (isSetAside(mapping)) store.records.destroy(mapping);
      else this.endIfUnused(mapping);
    });
    // A thread may have died after it told the checker of a mapping's end, and before its commit.
    store.afterDeaths(() => {
      if (!transactions.pool.isChecked) return;
      for (const mapping of this.#tree.nodes())
        nativeCheck.setFreed(deviceAddressOf(mapping), false);
    });
    transactions.allocator.userLists.push(() =>
      this.#tree
        .nodes()
        .filter((mapping) => !isPermanent(mapping))
        .map((mapping) => ({
          bytes: endOf(mapping) - startOf(mapping),
          describe: () => describeMapping(mapping),
        })),
    );
  }

  get size(): number {
    return this.#tree.size;
  }

  /** A mapping of the view's own buffer that overlaps the view, or zero. */
  overlapping(host: HostView): number {
    const mapping = this.#tree.find(host);
    return mapping !== 0 && this.#isOfBuffer(mapping, host) ? mapping : 0;
  }

  /** Whether no mapping has any of the view's bytes, not even one of another buffer. */
  isAbsent(host: HostView): boolean {
    return this.#tree.find(host) === 0;
  }

  /** The mapping that holds all of a live view, or zero. */
  holding(host: HostView): number {
    const mapping = this.remembered(host) || this.#containing(host);
    return mapping === 0 ? 0 : this.remember(host, mapping);
  }

  /** A Retry if the view's bytes lie in another buffer's mapping. See `#afterDropping`. */
  retryIfOutlived(host: HostView): Retry | undefined {
    const mapping = this.#tree.find(host);
    if (mapping === 0 || this.#isOfBuffer(mapping, host)) return undefined;
    return this.#afterDropping(mapping, [host]);
  }

  /** The mapping that a live view was last found in, if that still holds it. Otherwise zero. */
  remembered(host: HostView): number {
    return this.#isStillIn(host, host) ? host.lastMapping : 0;
  }

  /** Notes the mapping in the view, so that its next lookup need not search the tree. */
  remember(host: HostView, mapping: number): number {
    host.lastDevice = this.#device;
    return (host.lastMapping = mapping);
  }

  /**
   * Finds the mapping of each clause of a measured plan, and groups the clauses by it. Absent ones
   * that overlap form one group. It changes no count.
   */
  resolve(plan: Plan): Retry | undefined {
    let group: Group | undefined;
    for (let i = 0; i < plan.orderedCount; i++) {
      const item = plan.ordered[i];
      const { host } = item;
      let mapping = host.lastMapping;
      if (item.isDetached) {
        mapping = this.#containing(host);
        if (mapping !== 0) item.wasMapped = true;
      } else if (!this.#isStillIn(item, host)) {
        mapping = this.#tree.find(item);
        if (mapping === 0) {
          if (item.mapType & MapType.Present) {
            throw notPresent(host, item.name, this.#transactions.state.id);
          }
        } else {
          if (!this.#isOfBuffer(mapping, host))
            return this.#afterDropping(mapping, plan.liveViews());
          if (!contains(mapping, item)) throw partialOverlap(host, item.name, mapping);
          this.remember(host, mapping);
        }
      }
      const joins = group?.mapping === mapping && (mapping !== 0 || item.start < group.end);
      if (group === undefined || !joins) {
        group = plan.openGroup(i);
        placeGroup(group, mapping, item);
      } else if (item.end > group.end) {
        group.end = item.end;
      }
      group.last = i;
      group.mapType |= item.mapType;
      item.group = group;
    }
    return undefined;
  }

  /** Adds a mapping, with one reference for this thread. */
  create(
    range: Range,
    block: number,
    address: number,
    name: string | undefined,
    count: Count,
    anchor: Anchor,
  ): number {
    const spare = count === Count.Dynamic ? this.#spares.take(anchor) : 0;
    const mapping = this.#tree.add(range, spare);
    if (range.space === SHARED_SPACE) this.#transactions.pool.mark(block, Mark.Shared);
    heap.words[mapping + MappingField.Block] = block;
    heap.doubles[(mapping + MappingField.DeviceAddress) >> 1] = address;
    heap.words[mapping + MappingField.Name] = storeText(
      this.#transactions.state.store.records,
      name,
    );
    if (spare === 0) this.holders.add(mapping, count, anchor);
    return mapping;
  }

  /** Takes a dynamic reference. Returns true if none would remain, and the caller must then `end` it. */
  release(mapping: number): boolean {
    if (this.holders.hasLastReference(mapping)) return true;
    this.holders.releaseDynamic(mapping);
    return !isHeld(mapping);
  }

  /** Ends a mapping whatever its counts. Its block is pooled at once, and remembers pending commands. */
  end(mapping: number): void {
    const { pool, state } = this.#transactions;
    this.#tree.remove(mapping);
    pool.release(blockOf(mapping));
    destroyText(state.store.records, heap.words[mapping + MappingField.Name]);
    if (this.holders.hasLastReference(mapping) && this.#spares.put(mapping)) return;
    this.holders.removeAll(mapping);
    state.store.records.destroy(mapping);
  }

  /** A global ends with its last binding even inside a region, since its memory is its module's. */
  endIfUnused(mapping: number): void {
    if (!isHeld(mapping) || (isGlobal(mapping) && !isPermanent(mapping))) this.end(mapping);
  }

  list(): MappingInfo[] {
    return this.#tree.nodes().map((mapping) => {
      const name = nameOf(mapping);
      return {
        ...(name !== undefined && { name }),
        hostAddress: BigInt(startOf(mapping)),
        deviceAddress: BigInt(deviceAddressOf(mapping)),
        byteLength: endOf(mapping) - startOf(mapping),
        dynamicCount: totalOf(mapping, Count.Dynamic),
        holdCount: totalOf(mapping, Count.Hold),
        permanent: isPermanent(mapping),
      };
    });
  }

  /** The record may have been reused. That is harmless if it is again a mapping of this live view. */
  #isStillIn(range: Range, { lastDevice, lastMapping }: HostView): boolean {
    return (
      lastDevice === this.#device &&
      isKind(lastMapping, Kind.Mapping) &&
      spaceOf(lastMapping) === range.space &&
      contains(lastMapping, range)
    );
  }

  /** Only this thread can map an unshared buffer, so its own holder says which buffer that was. */
  #isOfBuffer(mapping: number, host: HostView): boolean {
    if (host.space === SHARED_SPACE) return true;
    const anchor = this.holders.keptFor(mapping);
    return anchor === host || anchor?.buffer === host.buffer;
  }

  /** This searches the tree, so it is right for a detached view too. */
  #containing(host: HostView): number {
    const mapping = this.overlapping(host);
    return mapping !== 0 && contains(mapping, host) ? mapping : 0;
  }

  /**
   * A mapping has outlived its buffer if that was detached and another buffer now has its address.
   * Such mappings are dropped in a transaction of their own, so that their memory is free for the call.
   */
  #afterDropping(found: number, views: readonly HostView[]): Retry {
    const { state } = this.#transactions;
    const serial = serialOf(found);
    return () => {
      const dropped: string[] = [];
      const drop = (mapping: number): void => {
        dropped.push(describeMapping(mapping));
        this.end(mapping);
      };
      state.ifRunning(() => {
        if (isLive(found, serial)) drop(found);
        // The others go now as well, or the call would start again for each of them.
        for (const host of views) {
          let mapping = this.#tree.find(host);
          for (
            ;
            mapping !== 0 && !this.#isOfBuffer(mapping, host);
            mapping = this.#tree.find(host)
          ) {
            drop(mapping);
          }
        }
      });
      for (const what of dropped) {
        warn(
          'ERR_DETACHED',
          `The mapping of ${what} on ${state.id} was dropped: its buffer was detached, and ` +
            'another now has its address. End a mapping before you transfer its buffer.',
        );
      }
    };
  }
}

/** A present group spans its whole mapping, and an absent one only its clauses. */
function placeGroup(group: Group, mapping: number, first: Range): void {
  group.mapping = mapping;
  group.space = first.space;
  if (mapping === 0) {
    group.start = first.start;
    group.end = first.end;
    return;
  }
  group.serial = serialOf(mapping);
  group.block = blockOf(mapping);
  group.start = startOf(mapping);
  group.end = endOf(mapping);
  group.deviceOffset = deviceAddressOf(mapping) - group.start;
}
