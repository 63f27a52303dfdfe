// The short path for the usual enterData and exitData: one `to`, `from` or `release` clause, with no
// option set and no tool attached. Nothing needs sorting or merging then, so it makes no plan.
// Each body returns false, having changed nothing, to leave any other case to the Mapper.
import { paddingOf, placeIn } from '../memory/block.js';
import type { HostView } from '../memory/host-view.js';
import { Flag } from '../native/layouts/commands.js';
import { Count } from '../shared/holders.js';
import { Access, type CommandEncoder, sharingOf } from '../transactions/encoder.js';
import type { Transactions } from '../transactions/transactions.js';
import { type CallKind, ENTER, EXIT } from './call-kinds.js';
import { FROM, MapType, TO } from './clause.js';
import { blockOf, deviceAddressIn, isPermanent, type MappingTable } from './table.js';

export type PlainBody = (host: HostView) => boolean;

const needsMapping = (host: HostView): boolean =>
  host.refresh() && !host.isEmpty && host.managedOn === 0;

export class PlainCalls {
  readonly #encoder: CommandEncoder;
  readonly #transactions: Transactions;
  readonly #table: MappingTable;

  constructor(encoder: CommandEncoder, table: MappingTable) {
    this.#encoder = encoder;
    this.#transactions = encoder.transactions;
    this.#table = table;
  }

  /** What such a call does under the lock, if it has a short path. */
  bodyFor(kind: CallKind, mapType: number): PlainBody | undefined {
    if (kind === ENTER) return mapType === TO ? this.#enterTo : undefined;
    if (kind !== EXIT) return undefined;
    if (mapType === FROM) return this.#exitFrom;
    return mapType === MapType.IsRelease ? this.#release : undefined;
  }

  readonly #enterTo: PlainBody = (host) => {
    if (!needsMapping(host)) return false;
    const table = this.#table;
    let mapping = table.remembered(host);
    if (mapping === 0 && table.isAbsent(host)) return this.#begin(host);
    mapping ||= table.holding(host);
    if (mapping === 0) return false;
    if (!isPermanent(mapping)) table.holders.add(mapping, Count.Dynamic, host);
    return true;
  };

  readonly #exitFrom: PlainBody = (host) => this.#exit(host, true);

  readonly #release: PlainBody = (host) => this.#exit(host, false);

  /** Maps an absent view and uploads it. Returns false if the pool has no block for it. */
  #begin(host: HostView): boolean {
    const { pool, writer } = this.#transactions;
    const padding = paddingOf(host);
    const block = pool.take(padding + host.bytes, writer.ring);
    if (block === 0) return false;
    const address = placeIn(block, padding + host.bytes) + padding;
    this.#copy(host, false, block, address, Flag.Overwrites);
    const table = this.#table;
    table.remember(host, table.create(host, block, address, undefined, Count.Dynamic, host));
    return true;
  }

  #exit(host: HostView, copiesBack: boolean): boolean {
    const table = this.#table;
    const mapping = needsMapping(host) ? table.holding(host) : 0;
    if (mapping === 0) return false;
    if (!table.release(mapping)) return true;
    if (copiesBack) {
      const address = deviceAddressIn(mapping, host);
      this.#copy(host, true, blockOf(mapping), address, sharingOf(host, true));
    }
    table.end(mapping);
    return true;
  }

  #copy(host: HostView, isDownload: boolean, block: number, device: number, flags: Flag): void {
    const { view, start, bytes } = host;
    this.#encoder.transfer({
      isDownload,
      block,
      access: Access.Exclusive,
      flags,
      view,
      name: undefined,
      device,
      host: start,
      bytes,
      rows: 1,
      pitch: bytes,
    });
  }
}
