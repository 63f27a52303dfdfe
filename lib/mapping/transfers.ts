// The memory and the copies that a group of clauses needs. All of it runs in a transaction.
import { isDivided, paddingOf, placeIn } from '../memory/block.js';
import { Flag } from '../native/layouts/commands.js';
import type { Frame } from '../tools/operations.js';
import { isObserved } from '../tools/tools.js';
import { Access, type CommandEncoder, sharingOf } from '../transactions/encoder.js';
import type { Retry } from '../transactions/retry.js';
import { type Stride, MapType } from './clause.js';
import type { Group, Item, Plan } from './plan.js';
import { nameOf } from './table.js';

const hasAll = (item: Item, required: number): boolean =>
  (item.mapType & required) === required && !item.isDetached;

export class Transfers {
  readonly #encoder: CommandEncoder;

  constructor(encoder: CommandEncoder) {
    this.#encoder = encoder;
  }

  /** Takes a block from the pool for each absent group. */
  takeBlocks(plan: Plan): Retry | undefined {
    const { transactions } = this.#encoder;
    const { ring } = transactions.writer;
    let missing: number[] | undefined;
    for (let i = 0; i < plan.groupCount; i++) {
      const group = plan.groups[i];
      if (group.mapping !== 0) continue;
      const padding = paddingOf(plan.ordered[group.first].host);
      const bytes = padding + (group.end - group.start);
      group.block = transactions.pool.take(bytes, ring);
      if (group.block === 0) (missing ??= []).push(bytes);
      else group.deviceOffset = placeIn(group.block, bytes) + padding - group.start;
    }
    return missing && transactions.afterAllocating(missing, ring);
  }

  /** Encodes the copies that entering makes. */
  copyIn(plan: Plan, group: Group): void {
    if (group.mapping === 0) this.#initialize(plan, group);
    else if (group.mapType & MapType.Always)
      this.copy(plan, group, MapType.Upload | MapType.Always);
  }

  /** Encodes the copies that leaving makes. `ends` says that the last reference is gone. */
  copyOut(plan: Plan, group: Group, ends: boolean): void {
    const required = ends ? MapType.Download : MapType.Download | MapType.Always;
    if ((group.mapType & required) === required) this.copy(plan, group, required);
    if (ends && isObserved()) this.#note('free', plan, group);
  }

  /** Copies the bytes of each clause that has all the map types in `required`. Overlaps go once. */
  copy(plan: Plan, group: Group, required: number): void {
    const isDownload = (required & MapType.Download) !== 0;
    let run: Item | undefined;
    let end = 0;
    for (let i = group.first; i <= group.last; i++) {
      const item = plan.ordered[i];
      if (!hasAll(item, required)) continue;
      if (item.options?.stride !== undefined) {
        this.#copyStrided(group, item, item.options.stride, isDownload);
      } else if (run !== undefined && item.start <= end) {
        end = Math.max(end, item.end);
      } else {
        if (run !== undefined) this.#copyRun(group, run, end, isDownload);
        run = item;
        end = item.end;
      }
    }
    if (run !== undefined) this.#copyRun(group, run, end, isDownload);
  }

  #initialize(plan: Plan, group: Group): void {
    let uploadedTo = group.start;
    let wantsZero = false;
    for (let i = group.first; i <= group.last; i++) {
      const { mapType, start, end } = plan.ordered[i];
      if ((mapType & (MapType.Upload | MapType.NoZero)) === 0) wantsZero = true;
      if (mapType & MapType.Upload && start <= uploadedTo) uploadedTo = Math.max(uploadedTo, end);
    }
    if (isObserved()) {
      const frame = this.#note('allocate', plan, group);
      this.#encoder.transactions.observer.noteAllocated(
        frame,
        uploadedTo !== group.end && !wantsZero,
      );
    }
    if (uploadedTo !== group.end) {
      const bytes = wantsZero ? group.end - group.start : 0;
      this.#encoder.clear(group.block, group.start + group.deviceOffset, bytes, plan.nameOf(group));
    }
    if (group.mapType & MapType.Upload) this.copy(plan, group, MapType.Upload);
  }

  /** Copies from the start of `first` up to `end`. */
  #copyRun(group: Group, first: Item, end: number, isDownload: boolean): void {
    const { start } = first;
    const isWhole = start === group.start && end === group.end;
    const overwrites = !isDownload && isWhole && !isDivided(group.block);
    this.#encoder.transfer({
      isDownload,
      block: group.block,
      access: Access.Exclusive,
      flags: overwrites ? Flag.Overwrites : sharingOf(group, isDownload),
      view: first.host.view,
      name: shownName(group, first),
      device: start + group.deviceOffset,
      host: start,
      bytes: end - start,
      rows: 1,
      pitch: end - start,
    });
  }

  #copyStrided(group: Group, item: Item, stride: Stride, isDownload: boolean): void {
    if (stride.rows === 0 || stride.bytes === 0) return;
    this.#encoder.transfer({
      isDownload,
      block: group.block,
      access: Access.Exclusive,
      flags: sharingOf(item, isDownload),
      view: item.host.view,
      name: shownName(group, item),
      device: item.start + group.deviceOffset,
      host: item.start,
      bytes: stride.bytes,
      rows: stride.rows,
      pitch: stride.pitch,
    });
  }

  #note(kind: 'allocate' | 'free', plan: Plan, group: Group): Frame {
    return this.#encoder.transactions.observer.noteInner(kind, {
      name: plan.nameOf(group) ?? shownName(group, plan.ordered[group.first]),
      bytes: group.end - group.start,
      hostAddress: BigInt(group.start),
      deviceAddress: BigInt(group.start + group.deviceOffset),
      memoryId: group.block,
      view: kind === 'allocate' ? plan.ordered[group.first].host.view : undefined,
    });
  }
}

/** The name that tools are shown. It is not looked up unless one is attached. */
function shownName({ mapping }: Group, item: Item): string | undefined {
  if (!isObserved()) return undefined;
  return item.name ?? (mapping === 0 ? undefined : nameOf(mapping));
}
