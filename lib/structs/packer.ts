// Generates a function that packs one type. V8 reads a field by a name that is in the code several
// times faster than by one that is in a table. These functions take only the usual forms of value, and
// return false for any other, which writer.ts then writes or refuses.
import type { ScalarType } from '../images/image.js';
import { typedArrayName } from '../memory/element-types.js';
import { Form, type Layout } from './layout.js';

export type Packer = (data: DataView, offset: number, value: unknown) => boolean;

/** The typed arrays whose elements read as the numbers that their type's codec writes. */
const CLASS_FOR: Partial<Record<ScalarType, string>> = {
  int8: 'Int8Array',
  uint8: 'Uint8Array',
  int16: 'Int16Array',
  uint16: 'Uint16Array',
  int32: 'Int32Array',
  uint32: 'Uint32Array',
  float32: 'Float32Array',
  float64: 'Float64Array',
};
/** A longer typed array is faster to copy as bytes. */
const MOST_ELEMENTS = 512;

/** Nothing of the user's enters the code but the names of fields, and those are quoted. */
function generate(body: string, parts: readonly Packer[], { members }: Layout): Packer {
  const names = parts.map((_, index) => `part${index}`).join();
  const source = `'use strict';
    const [${names}] = parts;
    const names = ${JSON.stringify(members.map(({ name }) => name))};
    const known = new Set(names);
    return (data, offset, value) => { ${body} };`;
  // eslint-disable-next-line @typescript-eslint/no-implied-eval
  const create = new Function('parts', 'typedArrayName', source) as (...uses: unknown[]) => Packer;
  return create(parts, typedArrayName);
}

const asList = ({ length, size }: Layout): string => `
  if (Array.isArray(value)) {
    if (value.length !== ${length}) return false;
    for (let i = 0; i < ${length}; i++) {
      if (!part0(data, offset + i * ${size / length}, value[i])) return false;
    }
    return true;
  }`;

/** Reading elements spares a small array the buffer that its bytes would need. A NaN's bits need them. */
function asTypedArray({ inner, length, size }: Layout): string {
  const name = inner?.codec && inner.scalar && CLASS_FOR[inner.scalar];
  if (name === undefined || length > MOST_ELEMENTS) return '';
  return `
    if (typedArrayName.call(value) === '${name}') {
      if (value[${length}] !== undefined) return false;
      for (let i = 0; i < ${length}; i++) {
        const element = value[i];
        if (element !== element || !part0(data, offset + i * ${size / length}, element)) return false;
      }
      return true;
    }`;
}

function asObject({ members }: Layout): string {
  const fields = members.map(
    ({ name, offset }, index) =>
      `part${index}(data, offset + ${offset}, value[${JSON.stringify(name)}])`,
  );
  // Keys are usually in order, which spares them a lookup.
  return `
    if (typeof value !== 'object' || Array.isArray(value) || ArrayBuffer.isView(value)) return false;
    let count = 0;
    for (const key in value) {
      if (key !== names[count] && !known.has(key)) return false;
      count++;
    }
    return count === ${members.length} && ${fields.join(' && ') || 'false'};`;
}

function packerFor(layout: Layout, known: Map<Layout, Packer>): Packer {
  const { form, codec, inner, members } = layout;
  if (codec !== undefined) return codec.write;
  let packer = known.get(layout);
  if (packer !== undefined) return packer;
  const partLayouts = form === Form.Array ? [inner as Layout] : members.map(({ layout }) => layout);
  const parts = partLayouts.map((part) => packerFor(part, known));
  const list =
    form === Form.Array || form === Form.Vector ? asList(layout) + asTypedArray(layout) : '';
  const object = form === Form.Struct || form === Form.Vector ? asObject(layout) : 'return false;';
  known.set(layout, (packer = generate(list + object, parts, layout)));
  return packer;
}

export function createPacker(layout: Layout): Packer {
  try {
    return packerFor(layout, new Map());
  } catch (error) {
    // Node was started with --disallow-code-generation-from-strings.
    if (error instanceof EvalError) return () => false;
    throw error;
  }
}
