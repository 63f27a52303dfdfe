// Checks a JavaScript value against a C++ type, and writes it as the compiler laid that type out.
// Only an error needs a value's path, so that is worked out afterwards from its offset.
import { describe, OffloadError } from '../base/errors.js';
import { markOf } from '../base/posted.js';
import { elementTypeOf } from '../memory/element-types.js';
import { toHostView } from '../memory/host-view.js';
import type { ScalarCodec } from '../memory/scalars.js';
import type { View } from '../types.js';
import { arrayFor, fills, suits, withArticle } from './elements.js';
import { Form, type Layout, type Member } from './layout.js';

const MOST_LISTED = 12;

/** Whether it may stand for a struct. The package's own objects have other tags, as maps do. */
export const isRecord = (value: unknown): value is object =>
  Object.prototype.toString.call(value) === '[object Object]' && markOf(value) === undefined;

function listFields({ members }: Layout): string {
  const names = members.slice(0, MOST_LISTED).map(({ name }) => name);
  return `{ ${names.join(', ')}${members.length > MOST_LISTED ? ', …' : ''} }`;
}

function expectedFor(layout: Layout): string {
  const { form, codec, length, scalar, size } = layout;
  if (codec !== undefined) return codec.expected;
  const view = `a view of exactly ${size} bytes`;
  if (form === Form.Opaque) return view;
  if (form === Form.Struct) return `an object ${listFields(layout)}, or ${view}`;
  if (form === Form.Vector) return `an array of ${length}, ${listFields(layout)} or ${view}`;
  return `an array of ${length}, or ${scalar ? `${arrayFor(scalar)} of ${size} bytes` : view}`;
}

export abstract class ValueWriter {
  protected data: DataView;

  constructor(data: DataView) {
    this.data = data;
  }

  /** Names the value at this offset, to start a sentence. `field` is added to its path. */
  protected abstract subjectAt(layout: Layout, offset: number, field: string): string;

  protected abstract writePointer(layout: Layout, offset: number, value: unknown): void;

  protected bytesOf(view: View, _layout: Layout, _offset: number): Uint8Array {
    const { buffer, byteOffset, bytes } = toHostView('A view', view).require();
    return new Uint8Array(buffer, byteOffset, bytes);
  }

  /** Padding is left as it is. */
  protected write(layout: Layout, offset: number, value: unknown): void {
    const { form } = layout;
    if (form === Form.Scalar) {
      if (!(layout.codec as ScalarCodec).write(this.data, offset, value)) {
        throw this.#unsuited(layout, offset, describe(value));
      }
    } else if (form === Form.Pointer) {
      this.writePointer(layout, offset, value);
    } else if (ArrayBuffer.isView(value)) {
      this.#writeBytes(layout, offset, value);
    } else if (Array.isArray(value)) {
      this.#writeList(layout, offset, value);
    } else if (form === Form.Array || form === Form.Opaque || typeof value !== 'object' || !value) {
      throw this.#unsuited(layout, offset, describe(value));
    } else {
      this.#writeFields(layout, offset, value as Record<string, unknown>);
    }
  }

  refusal(layout: Layout, offset: number, problem: string, field = ''): OffloadError {
    const subject = this.subjectAt(layout, offset, field);
    return new OffloadError('ERR_INVALID_ARGUMENT', `${subject} ${problem}.`);
  }

  protected mismatch(layout: Layout, offset: number, expected: string, got: string): OffloadError {
    return this.refusal(layout, offset, `must be ${expected}, but got ${got}`);
  }

  #unsuited(layout: Layout, offset: number, got: string): OffloadError {
    const why = layout.form === Form.Opaque ? `. ${layout.name} ${layout.reason}` : '';
    return this.mismatch(layout, offset, expectedFor(layout), got + why);
  }

  // One for-in finds unknown fields too, and V8 reads the others faster than it would by name.
  #writeFields(layout: Layout, offset: number, value: Record<string, unknown>): void {
    const { members } = layout;
    let count = 0;
    for (const key in value) {
      const isInOrder = count < members.length && members[count].name === key;
      const member = isInOrder ? members[count] : layout.member(key);
      if (member === undefined) throw this.#wrongFields(layout, offset, value, key);
      this.write(member.layout, offset + member.offset, value[key]);
      count++;
    }
    if (count !== members.length || (count === 0 && !isRecord(value))) {
      throw this.#wrongFields(layout, offset, value, undefined);
    }
  }

  #wrongFields(layout: Layout, offset: number, value: object, unknown?: string): OffloadError {
    if (!isRecord(value)) return this.#unsuited(layout, offset, describe(value));
    const fields = `${layout.name} is ${listFields(layout)}`;
    if (unknown !== undefined) {
      const step = /^\w{1,60}$/.test(unknown) ? `.${unknown}` : `[${describe(unknown)}]`;
      return this.refusal(layout, offset, `is not a field: ${fields}`, step);
    }
    const given = new Set<string>();
    for (const key in value) given.add(key);
    // A getter may have added the field meanwhile.
    const { name }: Member =
      layout.members.find(({ name }) => !given.has(name)) ?? layout.members[0];
    return this.refusal(
      layout,
      offset,
      `is missing. Give each field as an enumerable property: ${fields}`,
      `.${name}`,
    );
  }

  #writeList(layout: Layout, offset: number, values: readonly unknown[]): void {
    const { inner, length } = layout;
    if (inner === undefined || values.length !== length) {
      throw this.#unsuited(layout, offset, `an array of ${values.length}`);
    }
    for (let i = 0; i < length; i++) this.write(inner, offset + i * inner.size, values[i]);
  }

  #writeBytes(layout: Layout, offset: number, view: View): void {
    const { form, scalar, size } = layout;
    const bytes = this.bytesOf(view, layout, offset);
    if (bytes.length !== size) throw this.#unsuited(layout, offset, `one of ${bytes.length}`);
    const type = elementTypeOf(view);
    if (scalar !== undefined && !(form === Form.Vector ? fills : suits)(scalar, type)) {
      const expected = `${arrayFor(scalar)}, or ${form === Form.Vector ? 'raw bytes' : 'an array'}`;
      throw this.mismatch(layout, offset, expected, withArticle(type));
    }
    new Uint8Array(this.data.buffer).set(bytes, offset);
  }
}
