// The device arrays, mappings and modules that a graph keeps from ending.
import { DeviceArray, type DeviceBuffer, type Span, wrongDevice } from '../arrays/device-array.js';
import { OffloadError } from '../base/errors.js';
import { blockOf, deviceAddressOf, isGlobal, nameOf, notPresent } from '../mapping/table.js';
import { describeView, type HostView } from '../memory/host-view.js';
import { type LocalModule, modulesBinding } from '../modules/local-module.js';
import { Count } from '../shared/holders.js';
import { endOf, startOf } from '../shared/range-tree.js';
import { isLive } from '../shared/records.js';
import type { Details } from '../tools/operations.js';
import { isObserved } from '../tools/tools.js';
import type { GraphContext } from './context.js';
import type { NeededMapping } from './needs.js';
import type { Segment } from './segment.js';

const detailsOf = (mapping: number): Details => ({
  name: nameOf(mapping),
  bytes: endOf(mapping) - startOf(mapping),
  hostAddress: BigInt(startOf(mapping)),
  deviceAddress: BigInt(deviceAddressOf(mapping)),
  memoryId: blockOf(mapping),
});

export class Holds {
  readonly segments: Segment[] = [];
  readonly #context: GraphContext;
  /** The graph's own reference to each allocation, by the user's. */
  readonly #buffers = new WeakMap<DeviceBuffer, DeviceBuffer>();
  readonly #releases: (() => void)[] = [];
  readonly #modules = new Set<LocalModule>();
  #mappings: readonly NeededMapping[] = [];

  constructor(context: GraphContext) {
    this.#context = context;
  }

  /** Returns an array on the same memory that the user cannot free. */
  readonly array = (span: Span): DeviceArray => {
    const { device, allocations } = this.#context;
    const { buffer } = span;
    if (buffer.owner.transactions.device !== device) throw wrongDevice('This', span, device);
    if (buffer.isMapping) return new DeviceArray(span);
    let own = buffer.isFreed ? undefined : this.#buffers.get(buffer);
    if (own === undefined) {
      const [retained, release] = allocations.retain(buffer);
      this.#buffers.set(buffer, (own = retained));
      this.#releases.push(release);
    }
    return new DeviceArray({ ...span, buffer: own });
  };

  /** Takes over an allocation that the graph made for itself. */
  scratch(span: Span): void {
    this.#releases.push(() => {
      this.#context.allocations.discard(span);
    });
  }

  module(local: LocalModule): void {
    if (!this.#modules.has(local)) local.retain();
    this.#modules.add(local);
  }

  /** Holds all of them or none, as a region does. Call it once. */
  mappings(needed: readonly NeededMapping[]): void {
    const { transactions, mapper, device } = this.#context;
    const globals: HostView[] = [];
    const hold = (): undefined => {
      for (const { mapping, serial, host } of needed) {
        if (!isLive(mapping, serial)) throw notPresent(host, undefined, device.id);
        mapper.table.holders.add(mapping, Count.Hold, host);
        if (isGlobal(mapping)) globals.push(host);
      }
    };
    void transactions.run(undefined, 0, hold, undefined);
    this.#mappings = needed;
    // A global's mapping lasts only as long as its module, whatever holds it.
    for (const local of globals.flatMap(modulesBinding)) this.module(local);
  }

  /** A hold cannot keep every mapping from ending. The caller has the lock. */
  requireMappings(): void {
    for (const { mapping, serial, host } of this.#mappings) {
      if (isLive(mapping, serial)) continue;
      throw new OffloadError(
        'ERR_STALE_HANDLE',
        `This graph is stale: the mapping of ${describeView(host, undefined)} was dropped, with ` +
          'its module or its buffer. Map it, and capture again.',
      );
    }
  }

  /** Nothing goes before its queued uses are done. It works on a lost or stopped device. */
  release(): void {
    const { transactions } = this.#context;
    for (const segment of this.segments) segment.release();
    for (const release of this.#releases) release();
    // The mappings go in the last lock on the device, which is where a call takes effect.
    void transactions.runIfRunning(undefined, 0, this.#releaseMappings, undefined);
    for (const local of this.#modules) local.release();
  }

  readonly #releaseMappings = (): undefined => {
    const { transactions, mapper } = this.#context;
    for (const { mapping, serial } of this.#mappings) {
      if (!isLive(mapping, serial)) continue;
      const details = isObserved() ? detailsOf(mapping) : undefined;
      mapper.table.holders.releaseOwn(mapping, Count.Hold);
      mapper.table.endIfUnused(mapping);
      if (details && !isLive(mapping, serial)) transactions.observer.noteInner('free', details);
    }
  };
}
