// What `device.struct` gives: a struct's layout, and arrays of it as bytes.
import { invalidArgument, OffloadError } from '../base/errors.js';
import type { DataType } from '../images/data-type.js';
import { symbolNotFound } from '../images/symbols.js';
import { toHostView } from '../memory/host-view.js';
import type * as api from '../types.js';
import { Form, type Layout, layoutsOf, pathInList } from './layout.js';
import { createPacker, type Packer } from './packer.js';
import { ValueWriter } from './writer.js';

/** The longest typed array that Node 20 can make. */
const MOST_PACKED_BYTES = 2 ** 32;

/** 'Pair<float, 2>' and 'Pair<float,2>' are one name. */
const withoutSpaces = (name: string): string => name.replace(/\s+(?!\w)|(?<!\w)\s+/g, '');

/** `lists` has the types of each image of the module. */
export function findStruct<T>(
  lists: readonly (readonly DataType[])[],
  name: string,
  label: string,
): api.Struct<T> {
  const named = lists.flatMap((types) =>
    types.flatMap((type, index) =>
      type.kind === 'struct' || type.kind === 'opaque'
        ? [type.name, ...(type.aliases ?? [])].map((name) => ({ name, types, index }))
        : [],
    ),
  );
  const wanted = withoutSpaces(name);
  const found = named.find((each) => withoutSpaces(each.name) === wanted);
  if (found === undefined) throw symbolNotFound('struct', name, label, named);
  const layout = layoutsOf(found.types)[found.index];
  if (layout.form === Form.Struct) return new Struct(layout);
  const message = `${layout.name} can be given only as bytes: it ${layout.reason}.`;
  throw new OffloadError('ERR_INVALID_ARGUMENT', message);
}

/** Gives the path of a pointer within the type. `cleared` has the types that are known to have none. */
function findPointer(layout: Layout, cleared = new Set<Layout>()): string | undefined {
  if (layout.form === Form.Pointer) return '';
  if (cleared.has(layout)) return undefined;
  cleared.add(layout);
  if (layout.form === Form.Array) return findPointer(layout.inner as Layout, cleared);
  for (const member of layout.members) {
    const path = findPointer(member.layout, cleared);
    if (path !== undefined) return `.${member.name}${path}`;
  }
  return undefined;
}

class ListWriter extends ValueWriter {
  readonly #element: Layout;

  constructor(element: Layout, bytes: Uint8Array) {
    super(new DataView(bytes.buffer));
    this.#element = element;
  }

  writeAt(index: number, value: unknown): void {
    this.write(this.#element, index * this.#element.size, value);
  }

  protected subjectAt(layout: Layout, offset: number, field: string): string {
    const element = this.#element;
    return `In pack of ${element.name}, values${pathInList(element, layout, offset)}${field}`;
  }

  protected writePointer(layout: Layout, offset: number): void {
    throw this.refusal(layout, offset, 'is a pointer');
  }
}

function read(layout: Layout, data: DataView, offset: number): unknown {
  const { form, codec, members, inner, length, size } = layout;
  if (codec !== undefined) return codec.read(data, offset);
  if (form === Form.Opaque)
    return new Uint8Array(data.buffer, data.byteOffset + offset, size).slice();
  if (form === Form.Array && inner !== undefined) {
    const list = [];
    for (let i = 0; i < length; i++) list.push(read(inner, data, offset + i * inner.size));
    return list;
  }
  const value: Record<string, unknown> = {};
  for (const member of members)
    value[member.name] = read(member.layout, data, offset + member.offset);
  return value;
}

class Struct<T> implements api.Struct<T> {
  readonly name: string;
  readonly size: number;
  readonly alignment: number;
  readonly fields: readonly api.StructField[];
  readonly #layout: Layout;
  readonly #pointer: string | undefined;
  #packer: Packer | undefined;

  constructor(layout: Layout) {
    this.name = layout.name;
    this.size = layout.size;
    this.alignment = layout.alignment;
    this.fields = layout.members.map(({ name, offset, layout: { name: type, size } }) => {
      return { name, type, offset, size };
    });
    this.#layout = layout;
    this.#pointer = findPointer(layout);
  }

  pack(values: readonly T[]): Uint8Array<ArrayBuffer> {
    const layout = this.#plainLayout('pack');
    if (!Array.isArray(values)) throw invalidArgument('The argument of pack', 'an array', values);
    const { length } = values;
    if (length * layout.size > MOST_PACKED_BYTES) {
      const message = `${length} of ${layout.name} would take more than 4 GiB. Pack them in parts.`;
      throw new OffloadError('ERR_INVALID_ARGUMENT', message);
    }
    const bytes = new Uint8Array(length * layout.size);
    const writer = new ListWriter(layout, bytes);
    const packer = (this.#packer ??= createPacker(layout));
    const data = new DataView(bytes.buffer);
    for (let i = 0; i < length; i++) {
      const value: unknown = values[i];
      if (!packer(data, i * layout.size, value)) writer.writeAt(i, value);
    }
    return bytes;
  }

  unpack(view: api.View): api.Unpacked<T>[] {
    const layout = this.#plainLayout('unpack');
    const { buffer, byteOffset, bytes } = toHostView('The argument of unpack', view).require();
    if (bytes % layout.size !== 0) {
      throw new OffloadError(
        'ERR_INVALID_ARGUMENT',
        `${bytes} bytes are not a whole number of ${layout.name}, which takes ${layout.size} each.`,
      );
    }
    const data = new DataView(buffer, byteOffset, bytes);
    const values: api.Unpacked<T>[] = [];
    for (let at = 0; at < bytes; at += layout.size)
      values.push(read(layout, data, at) as api.Unpacked<T>);
    return values;
  }

  #plainLayout(call: string): Layout {
    const layout = this.#layout;
    if (this.#pointer === undefined) return layout;
    throw new OffloadError(
      'ERR_INVALID_ARGUMENT',
      `${call} refuses ${layout.name}, since ${layout.name}${this.#pointer} is a pointer, whose ` +
        'array nothing would keep alive. Pass the objects to launch, or store an index instead.',
    );
  }
}
