// Answers isPresent and mapped. Neither changes anything, or starts a device.
import type { OwningDevice, Span } from '../arrays/device-array.js';
import { isDivided } from '../memory/block.js';
import { arrayClassOf } from '../memory/element-types.js';
import type { HostView } from '../memory/host-view.js';
import { contains, endOf, startOf } from '../shared/range-tree.js';
import { serialOf } from '../shared/records.js';
import { blockOf, deviceAddressIn, type MappingTable, nameOf, partialOverlap } from './table.js';

export function isPresent(
  { transactions }: OwningDevice,
  table: MappingTable,
  host: HostView,
): boolean {
  if (host.isEmpty) return false;
  return transactions.state.ifRunning(() => table.holding(host) !== 0) ?? false;
}

/** The device copy of a view, or undefined if it is absent. */
export function mappedSpan(
  owner: OwningDevice,
  table: MappingTable,
  host: HostView,
): Span | undefined {
  if (host.isEmpty) return undefined;
  const arrayClass = arrayClassOf(host.view);
  return owner.transactions.state.ifRunning(() => {
    const mapping = table.overlapping(host);
    if (mapping === 0) return undefined;
    if (!contains(mapping, host)) throw partialOverlap(host, undefined, mapping);
    const buffer = {
      owner,
      record: mapping,
      serial: serialOf(mapping),
      block: blockOf(mapping),
      bytes: isDivided(blockOf(mapping)) ? Infinity : endOf(mapping) - startOf(mapping),
      isMapping: true,
      host,
      name: nameOf(mapping),
      isFreed: false,
    };
    const address = deviceAddressIn(mapping, host);
    return { buffer, arrayClass, address, bytes: host.bytes, isSubarray: false };
  });
}
