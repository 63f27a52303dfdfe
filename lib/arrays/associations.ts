// Which mappings each device array was associated with. A block's count of users cannot say, since
// other threads' references to a shared array are among them.
import { isLive, serialOf } from '../shared/records.js';
import type { DeviceBuffer } from './device-array.js';

/** The serial of each mapping, by its record. Any thread may have ended the mapping since. */
const mappingsOf = new WeakMap<DeviceBuffer, Map<number, number>>();

/** The caller holds the device's lock. */
export function noteAssociation(buffer: DeviceBuffer, mapping: number): void {
  const mappings = mappingsOf.get(buffer) ?? new Map<number, number>();
  mappingsOf.set(buffer, mappings.set(mapping, serialOf(mapping)));
}

/** It takes the lock itself. */
export function isAssociated(buffer: DeviceBuffer): boolean {
  const mappings = mappingsOf.get(buffer);
  if (mappings === undefined) return false;
  const hasAny = (): boolean => [...mappings].some(([mapping, serial]) => isLive(mapping, serial));
  return buffer.owner.transactions.state.ifRunning(hasAny) ?? false;
}
