// Fills in a launch's pointers, and lists the blocks of device memory that its kernel will use.
// Everything here runs under the device's lock, since another thread could end a mapping.
import { requireLive, type Span } from '../arrays/device-array.js';
import type { DeviceState } from '../commands/device-state.js';
import { MapType } from '../mapping/clause.js';
import { blockOf, deviceAddressIn, type MappingTable } from '../mapping/table.js';
import { poisonWordOf } from '../memory/block.js';
import type { LoadedKernel } from '../modules/loaded-kernel.js';
import { Flag } from '../native/layouts/commands.js';
import { isLive } from '../shared/records.js';
import type { Arguments } from './arguments.js';

export class Bindings {
  /** The first `blockCount` of these are the kernel's: for its views, device arrays and globals. */
  readonly blocks: number[] = [];
  /** The poison word of each block, negated if the kernel may write the block. */
  readonly poisonWords: number[] = [];
  blockCount = 0;
  /** Whether `bindPresentViews` succeeded, in which case the plan has no groups. */
  tookFastPath = false;
  #usesManaged = false;
  readonly #arguments: Arguments;

  constructor(packed: Arguments) {
    this.#arguments = packed;
  }

  /**
   * The fast path, for the usual launch: every view is still in the mapping where it was last found,
   * and none is to be copied, so there is nothing to sort or merge. Returns false for any other.
   */
  bindPresentViews(table: MappingTable): boolean {
    const packed = this.#arguments;
    const { plan } = packed;
    const { layouts, offsets } = packed.viewPointers;
    // An earlier attempt may have left groups in the plan.
    this.blockCount = plan.groupCount = 0;
    this.#usesManaged = false;
    for (let i = 0; i < plan.itemCount; i++) {
      const { host, mapType } = plan.items[i];
      const mapping = mapType & MapType.Always || !host.refresh() ? 0 : table.remembered(host);
      if (mapping === 0) return false;
      packed.point(layouts[i], offsets[i], deviceAddressIn(mapping, host));
      this.#use(blockOf(mapping), layouts[i].isReadOnly);
    }
    return (this.tookFastPath = true);
  }

  /** The general path, once the mapper has found a block for each of the plan's groups. */
  bindGroups(): void {
    const packed = this.#arguments;
    const { plan } = packed;
    const { layouts, offsets } = packed.viewPointers;
    this.blockCount = 0;
    this.tookFastPath = false;
    this.#usesManaged = false;
    for (let i = 0; i < plan.itemCount; i++) {
      const { group, start, end } = plan.items[i];
      // A view with no group is empty, or is managed memory that the device reaches directly.
      const address = group !== undefined ? start + group.deviceOffset : end === start ? 0 : start;
      packed.point(layouts[i], offsets[i], address);
      if (group !== undefined) this.#use(group.block, packed.isViewReadOnly(i));
      else if (address !== 0) this.#usesManaged = true;
    }
  }

  bindDeviceArrays(): void {
    const packed = this.#arguments;
    const { layouts, offsets } = packed.arrayPointers;
    for (let i = 0; i < packed.arrayCount; i++) {
      const span = packed.arrays[i] as Span;
      requireLive(span);
      packed.point(layouts[i], offsets[i], span.bytes === 0 ? 0 : span.address);
      if (span.bytes !== 0) this.#use(span.buffer.block, layouts[i].isReadOnly);
    }
  }

  /**
   * Nothing says which globals a kernel writes. They count as read-only, or its failure would poison
   * a table of constants.
   */
  bindGlobals({ globals }: LoadedKernel): void {
    for (const { mapping, serial, block } of globals) {
      if (isLive(mapping, serial)) this.#use(block, true);
    }
  }

  /** The flags of the Launch command. An exposed array may be freed before the queue gets there. */
  flagsFor(kernel: LoadedKernel, state: DeviceState): Flag {
    const managed = this.#usesManaged ? Flag.UsesManaged : Flag.None;
    return kernel.flags | managed | (state.hasExposedBlocks ? Flag.WritesUnlisted : Flag.None);
  }

  #use(block: number, isReadOnly: boolean): void {
    this.blocks[this.blockCount] = block;
    this.poisonWords[this.blockCount++] = isReadOnly ? poisonWordOf(block) : -poisonWordOf(block);
  }
}
