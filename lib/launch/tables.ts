// A table is what a pointer leads to when it is given an object or a JavaScript array: a struct, a
// list of structs, or a list of pointers. A launch's tables are laid out after its arguments, and
// go to the device together, as one more array that is mapped for the launch.
import { describe } from '../base/errors.js';
import { MOST_ARGUMENT_BYTES } from '../modules/loaded-kernel.js';
import { arrayFor } from '../structs/elements.js';
import { Form, type Layout } from '../structs/layout.js';
import { isRecord } from '../structs/writer.js';

/** That of the device memory that the tables get. */
export const TABLES_ALIGNMENT = 256;
/** The offset of the first table. */
export const TABLES_START = Math.ceil(MOST_ARGUMENT_BYTES / TABLES_ALIGNMENT) * TABLES_ALIGNMENT;

/** The checker sees an overrun of one table only if the next does not follow at once. */
const GAP_BYTES = 16;

/** The arrays that have carried tables to a device while a tool was attached. */
export const tableUploads = new WeakSet<object>();

export interface Table {
  /** The type and the offset of the pointer that leads to it. */
  readonly pointer: Layout;
  readonly pointerOffset: number;
  readonly start: number;
  readonly end: number;
  /** False if it was given as one object. */
  readonly isList: boolean;
}

export function startAfter(last: Table | undefined, { alignment }: Layout): number {
  return last ? Math.ceil((last.end + GAP_BYTES) / alignment) * alignment : TABLES_START;
}

/** Finds the table that has this offset. They are in order. */
export function tableAt(tables: readonly Table[], offset: number): Table {
  let [low, high] = [0, tables.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (tables[middle].start <= offset) low = middle;
    else high = middle - 1;
  }
  return tables[low];
}

/** A struct must be const, since what the kernel wrote there could not come back. */
export function elementOfTable({ inner, isReadOnly }: Layout, value: unknown): Layout | undefined {
  const isList = Array.isArray(value);
  if (inner?.form === Form.Pointer) return isList ? inner : undefined;
  return inner?.form === Form.Struct && isReadOnly && (isList || isRecord(value))
    ? inner
    : undefined;
}

export function expectedFor(pointer: Layout): string {
  const plain = `${arrayFor(pointer.scalar)}, a clause or device array of that type, or null`;
  if (elementOfTable(pointer, {})) return `an object, an array of objects, ${plain}`;
  return elementOfTable(pointer, []) ? `an array of arrays, ${plain}` : plain;
}

/** Describes a value that a pointer refused. For an object, it also says why. */
export function gotFor({ inner, reason, isReadOnly }: Layout, value: unknown): string {
  const got = describe(value);
  if (!Array.isArray(value) && !isRecord(value)) return got;
  if (reason !== '') return `${got}. Its target ${reason}`;
  if (inner?.form === Form.Opaque) return `${got}. ${inner.name} ${inner.reason}`;
  if (inner?.form !== Form.Struct || isReadOnly) return got;
  return (
    `${got}. What the kernel wrote to an object would be lost: make the pointer const, or use ` +
    'pack and unpack, from device.struct'
  );
}
