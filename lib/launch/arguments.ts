// Checks a launch's arguments against its kernel's parameters, and lays them out as the kernel
// expects. The pointers are left to bindings.ts, since their addresses are known only under the lock.
import { DeviceArray, type Span, wrongDevice } from '../arrays/device-array.js';
import { OffloadError } from '../base/errors.js';
import { Clause, TO, TOFROM } from '../mapping/clause.js';
import type { Group, Plan } from '../mapping/plan.js';
import type { ElementType } from '../memory/element-types.js';
import { findHostView, HostView } from '../memory/host-view.js';
import { type LoadedKernel, MOST_ARGUMENT_BYTES, type Slot } from '../modules/loaded-kernel.js';
import { arrayFor, suits, withArticle } from '../structs/elements.js';
import { Form, type Layout, pathInList, pathTo } from '../structs/layout.js';
import { ValueWriter } from '../structs/writer.js';
import { isObserved } from '../tools/tools.js';
import type { Device, View } from '../types.js';
import { MOST_NESTED_TABLES, MOST_POINTERS, MOST_TABLE_BYTES } from './limits.js';
import { snapshotBytes } from './snapshot.js';
import {
  elementOfTable,
  expectedFor,
  gotFor,
  startAfter,
  type Table,
  tableAt,
  TABLES_ALIGNMENT,
  TABLES_START,
  tableUploads,
} from './tables.js';

const NO_VALUES: readonly unknown[] = [];

/** The type and the offset of each pointer that has been given an array. */
export class Pointers {
  readonly layouts: Layout[] = [];
  readonly offsets: number[] = [];

  set(index: number, layout: Layout, offset: number): void {
    this.layouts[index] = layout;
    this.offsets[index] = offset;
  }
}

export class Arguments extends ValueWriter {
  /** The bytes that the kernel gets, and then the tables. */
  words: Int32Array;
  /** The typed arrays and the clauses, at any depth. If there are tables, they are the last item. */
  readonly plan: Plan;
  readonly viewPointers = new Pointers();
  /** The device arrays, at any depth. */
  readonly arrays: (Span | undefined)[] = [];
  readonly arrayPointers = new Pointers();
  arrayCount = 0;
  readonly tables: Table[] = [];
  /** The index of the tables among the plan's items, or -1. */
  tablesItem = -1;
  /** The values of the tables that are being written, outermost first. */
  readonly #open: object[] = [];
  #kernel!: LoadedKernel;
  #device!: Device;
  #values = NO_VALUES;

  constructor(plan: Plan) {
    super(new DataView(new ArrayBuffer(TABLES_START)));
    this.words = new Int32Array(this.data.buffer);
    this.plan = plan;
  }

  pack(kernel: LoadedKernel, device: Device, values: readonly unknown[]): void {
    const { slots, isFlat } = kernel;
    if (values.length !== slots.length) throw wrongCount(kernel, values.length);
    this.clear();
    this.#kernel = kernel;
    this.#device = device;
    if (!isFlat) this.#beginObjects(kernel, values);
    for (let i = 0; i < slots.length; i++) {
      const { layout, offset } = slots[i];
      const value = values[i];
      // The two usual kinds of argument are written here, since V8 cannot inline a recursive write.
      if (layout.form === Form.Pointer) {
        const isAdded = isFlat && this.#addUsualView(layout, offset, value);
        if (!isAdded) this.writePointer(layout, offset, value);
      } else if (!layout.codec?.write(this.data, offset, value)) {
        this.write(layout, offset, value);
      }
    }
    if (!isFlat && this.tables.length !== 0) this.#mapTables();
  }

  /** Forgets the arrays, so that they can be collected. */
  clear(): void {
    this.plan.clear();
    while (this.arrayCount > 0) this.arrays[--this.arrayCount] = undefined;
    if (this.#values === NO_VALUES) return;
    this.#values = NO_VALUES;
    if (this.tables.length === 0) return;
    this.tables.length = this.#open.length = 0;
    this.tablesItem = -1;
  }

  /** Fills in a pointer. It throws if that is misaligned, which would cost a GPU its context. */
  point(layout: Layout, offset: number, address: number): void {
    const low = address | 0;
    const { data } = this;
    // A packed struct may have a pointer at any offset.
    data.setInt32(offset, low, true);
    data.setInt32(offset + 4, address * 2 ** -32, true);
    if ((low & layout.alignmentMask) !== 0) throw this.#misaligned(layout, offset);
  }

  /** What a kernel writes to a table is thrown away, so that counts as read-only too. */
  isViewReadOnly(item: number): boolean {
    return this.viewPointers.layouts[item].isReadOnly || item === this.tablesItem;
  }

  /** Gives a table's place on the device, once the plan is bound. */
  addressOf(table: Table): number {
    const { start, group } = this.plan.items[this.tablesItem];
    return start + (group as Group).deviceOffset + (table.start - TABLES_START);
  }

  /** Call it once every other pointer is filled in. */
  finishTables(): void {
    for (const table of this.tables) {
      this.point(table.pointer, table.pointerOffset, this.addressOf(table));
    }
    const upload = this.plan.items[this.tablesItem].host.view as Uint8Array;
    upload.set(new Uint8Array(this.data.buffer, TABLES_START, upload.length));
  }

  /** Names a value as the user would write it, as in 'job.box.low[1]'. */
  pathAt(layout: Layout, offset: number): string {
    if (offset < TABLES_START) {
      const slot = this.#slotAt(offset);
      const name = slot.parameter.name ?? `argument ${this.#kernel.slots.indexOf(slot) + 1}`;
      return name + pathTo(slot.layout, layout, offset - slot.offset);
    }
    const { pointer, pointerOffset, start, isList } = tableAt(this.tables, offset);
    const rest = (isList ? pathInList : pathTo)(pointer.inner as Layout, layout, offset - start);
    return this.pathAt(pointer, pointerOffset) + rest;
  }

  protected subjectAt(layout: Layout, offset: number, field: string): string {
    const { slots, signature } = this.#kernel;
    const slot = this.#slotAt(offset);
    const number = slots.indexOf(slot) + 1;
    if (layout !== slot.layout || offset !== slot.offset || field !== '') {
      return `In argument ${number} of ${signature}, ${this.pathAt(layout, offset)}${field}`;
    }
    const { type, name } = slot.parameter;
    return `Argument ${number} (${name === undefined ? type : `${type} ${name}`}) of ${signature}`;
  }

  /** A longer view is refused, since a deferred launch would not have copied it. */
  protected override bytesOf(view: View, layout: Layout, offset: number): Uint8Array {
    if (layout.size > MOST_ARGUMENT_BYTES) {
      const problem = `is past the ${MOST_ARGUMENT_BYTES} bytes that a view can give by value`;
      throw this.refusal(layout, offset, `${problem}. Make it a pointer`);
    }
    return snapshotBytes(this.#values, view) ?? super.bytesOf(view, layout, offset);
  }

  protected writePointer(layout: Layout, offset: number, value: unknown): void {
    const { plan } = this;
    if (value === null) {
      this.point(layout, offset, 0);
      return;
    }
    if (plan.itemCount + this.arrayCount + this.tables.length >= MOST_POINTERS) {
      const problem = `is past the ${MOST_POINTERS} pointers that one launch can fill`;
      throw this.refusal(layout, offset, `${problem}. Pass one large array, and offsets into it`);
    }
    const host = ArrayBuffer.isView(value) ? findHostView(value) : undefined;
    if (host !== undefined) plan.add(host, layout.isReadOnly ? TO : TOFROM, undefined);
    if (host !== undefined || Clause.read(value, plan)) {
      this.viewPointers.set(plan.itemCount - 1, layout, offset);
      this.#checkElements(layout, offset, plan.items[plan.itemCount - 1].host.type);
      return;
    }
    const span = DeviceArray.spanOf(value);
    if (span === undefined) {
      this.#writeTable(layout, offset, value);
      return;
    }
    if (span.buffer.owner.transactions.device !== this.#device) {
      throw wrongDevice(this.subjectAt(layout, offset, ''), span, this.#device);
    }
    this.#checkElements(layout, offset, span.arrayClass.type);
    this.arrayPointers.set(this.arrayCount, layout, offset);
    this.arrays[this.arrayCount++] = span;
  }

  #beginObjects({ argumentBytes }: LoadedKernel, values: readonly unknown[]): void {
    this.#values = values;
    // A struct's padding must not hold what an earlier launch left there.
    for (let i = 0; 4 * i < argumentBytes; i++) this.words[i] = 0;
  }

  /** Takes a bare view of the type that the pointer last had. */
  #addUsualView(layout: Layout, offset: number, value: unknown): boolean {
    const { plan } = this;
    const host = ArrayBuffer.isView(value) ? findHostView(value) : undefined;
    if (host === undefined || host.type !== layout.accepted) return false;
    this.viewPointers.set(plan.itemCount, layout, offset);
    plan.add(host, layout.isReadOnly ? TO : TOFROM, undefined);
    return true;
  }

  #misaligned(layout: Layout, offset: number): OffloadError {
    const problem = `must start at a multiple of ${layout.alignmentMask + 1} bytes in its buffer`;
    return this.refusal(layout, offset, `${problem}. Copy it to an array of its own`);
  }

  #checkElements(layout: Layout, offset: number, type: ElementType): void {
    if (type === layout.accepted) return;
    if (!suits(layout.scalar, type)) {
      throw this.mismatch(layout, offset, arrayFor(layout.scalar), withArticle(type));
    }
    layout.accepted = type;
  }

  #writeTable(pointer: Layout, pointerOffset: number, value: unknown): void {
    const isList = Array.isArray(value);
    const element = elementOfTable(pointer, value);
    if (element === undefined) {
      throw this.mismatch(pointer, pointerOffset, expectedFor(pointer), gotFor(pointer, value));
    }
    const length = isList ? value.length : 1;
    if (length === 0) {
      this.point(pointer, pointerOffset, 0);
      return;
    }
    const start = startAfter(this.tables.at(-1), element);
    const end = start + length * element.size;
    const problem = this.#problemOfTable(value as object, element, end);
    if (problem !== undefined) throw this.refusal(pointer, pointerOffset, problem);
    this.#extendTo(end);
    this.tables.push({ pointer, pointerOffset, start, end, isList });
    this.#open.push(value as object);
    for (let i = 0; i < length; i++) {
      this.write(element, start + i * element.size, isList ? value[i] : value);
    }
    this.#open.pop();
  }

  #problemOfTable(value: object, { name, alignment }: Layout, end: number): string | undefined {
    if (alignment > TABLES_ALIGNMENT) {
      return `cannot be an object, since ${name} is aligned to more than ${TABLES_ALIGNMENT} bytes. Lower its alignas`;
    }
    const advice = 'Pass one array of structs, with indices in place of pointers';
    if (this.#open.includes(value)) return `leads back to itself, which is a cycle. ${advice}`;
    if (this.#open.length === MOST_NESTED_TABLES) {
      return `is nested behind more than ${MOST_NESTED_TABLES} pointers. ${advice}`;
    }
    if (end - TABLES_START <= MOST_TABLE_BYTES) return undefined;
    return (
      `is past the ${MOST_TABLE_BYTES} bytes of objects that one launch can copy. ` +
      'Make an array of them with pack, from device.struct'
    );
  }

  /** Adds zeroed bytes after the last table. */
  #extendTo(end: number): void {
    if (end > this.words.byteLength) {
      const words = new Int32Array(2 ** Math.ceil(Math.log2(end)) / 4);
      words.set(this.words);
      this.words = words;
      this.data = new DataView(words.buffer);
    }
    new Uint8Array(this.data.buffer).fill(0, this.tables.at(-1)?.end ?? TABLES_START, end);
  }

  /** The upload may run long after the call, so each launch has bytes of its own. */
  #mapTables(): void {
    const { plan, tables } = this;
    const [{ pointer, pointerOffset }] = tables;
    this.tablesItem = plan.itemCount;
    const upload = new Uint8Array(tables[tables.length - 1].end - TABLES_START);
    if (isObserved()) tableUploads.add(upload);
    plan.add(new HostView(upload), TO, undefined);
    this.viewPointers.set(this.tablesItem, pointer, pointerOffset);
  }

  /** The parameter that has this offset, or that leads to it. */
  #slotAt(offset: number): Slot {
    while (offset >= TABLES_START) offset = tableAt(this.tables, offset).pointerOffset;
    return this.#kernel.slots.findLast((slot) => slot.offset <= offset) as Slot;
  }
}

function wrongCount(kernel: LoadedKernel, count: number): OffloadError {
  return new OffloadError(
    'ERR_INVALID_ARGUMENT',
    `${kernel.signature} takes ${kernel.slots.length} arguments, but got ${count}. ` +
      'They come after the kernel and the shape.',
  );
}
