// A launch that is deferred or captured must pass the values that its arguments had when it was
// called. Until its kernel is compiled, nobody knows which are passed by value. So this copies every
// object and array, and the bytes of every short view.
import { OffloadError } from '../base/errors.js';
import { DeviceArray, type Span } from '../arrays/device-array.js';
import { findHostView } from '../memory/host-view.js';
import { MOST_ARGUMENT_BYTES } from '../modules/loaded-kernel.js';
import { isRecord } from '../structs/writer.js';
import type { View } from '../types.js';
import { MOST_DEPTH, MOST_VALUES } from './limits.js';

const viewsOfSnapshots = new WeakMap<readonly unknown[], Map<View, Uint8Array>>();

/** The bytes that a view had, if `values` came from `snapshot` and the view is short. */
export const snapshotBytes = (values: readonly unknown[], view: View): Uint8Array | undefined =>
  viewsOfSnapshots.get(values)?.get(view);

/** A pointer refuses an object that is not plain, so it must refuse the copy too. */
function withTagOf(original: object, copy: object): object {
  const tag = Object.prototype.toString.call(original).slice('[object '.length, -1);
  return tag === 'Object' ? copy : Object.assign(copy, { [Symbol.toStringTag]: tag });
}

/**
 * The copy keeps any cycle, so that the launch itself can say where that is. `replace` gives what
 * stands for each device array.
 */
export function snapshot(
  values: readonly unknown[],
  replace?: (span: Span) => DeviceArray,
): readonly unknown[] {
  const views = new Map<View, Uint8Array>();
  const copies = new Map<object, object>();
  let count = 0;

  function spend(more: number): void {
    if ((count += more) <= MOST_VALUES) return;
    throw new OffloadError(
      'ERR_INVALID_ARGUMENT',
      `The arguments of a launch hold more than ${MOST_VALUES} values. Pass them in typed arrays.`,
    );
  }

  function copyView(view: View): void {
    const host = findHostView(view)?.require();
    if (host === undefined || host.bytes > MOST_ARGUMENT_BYTES || views.has(view)) return;
    views.set(view, new Uint8Array(host.buffer, host.byteOffset, host.bytes).slice());
  }

  function copyList(list: readonly unknown[], depth: number): unknown[] {
    const { length } = list;
    spend(length);
    const result: unknown[] = [];
    copies.set(list, result);
    for (let i = 0; i < length; i++) result.push(copy(list[i], depth + 1));
    return result;
  }

  function copyFields(fields: Record<string, unknown>, depth: number): object {
    const result = Object.create(null) as Record<string, unknown>;
    copies.set(fields, result);
    const before = count;
    for (const key in fields) {
      spend(1);
      result[key] = copy(fields[key], depth + 1);
    }
    if (isRecord(fields)) return result;
    if (count !== before) return withTagOf(fields, result);
    // This is a clause, or a mistake that an error should name.
    copies.delete(fields);
    return fields;
  }

  function copy(value: unknown, depth: number): unknown {
    if (typeof value !== 'object' || value === null || depth > MOST_DEPTH) return value;
    if (ArrayBuffer.isView(value)) {
      copyView(value);
      return value;
    }
    const span = DeviceArray.spanOf(value);
    if (span !== undefined) return replace?.(span) ?? value;
    if (Array.isArray(value)) return copies.get(value) ?? copyList(value, depth);
    return copies.get(value) ?? copyFields(value as Record<string, unknown>, depth);
  }

  const copied = copyList(values, 0);
  viewsOfSnapshots.set(copied, views);
  return copied;
}
