// Checks a manifest's list of types. A launch writes at its offsets and follows its indexes, and a
// bundle's list may be damaged or edited.
import type { DataType } from './data-type.js';
import type { Manifest, Parameter, ScalarType } from './image.js';

const SCALAR_SIZES = new Map(
  Object.entries({
    ...{ bool: 1, char: 1, int8: 1, uint8: 1, int16: 2, uint16: 2, float16: 2, bfloat16: 2 },
    ...{ int32: 4, uint32: 4, float32: 4, int64: 8, uint64: 8, float64: 8 },
  } satisfies Record<ScalarType, number>),
);
const POINTER_SIZE = 8;
const MOST_LANES = 4;
const MOST_ALIGNMENT = 2 ** 30;

const isCount = (value: unknown): value is number =>
  Number.isSafeInteger(value) && (value as number) >= 0;
const isText = (value: unknown): boolean => typeof value === 'string';
const isList = (value: unknown): boolean => Array.isArray(value);
const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null;

const typeAt = (types: readonly DataType[], index: unknown): DataType | undefined =>
  isCount(index) ? types.at(index) : undefined;

function isSized(type: DataType): boolean {
  if (!isObject(type)) return false;
  const { name, size, alignment } = type;
  const aliases = 'aliases' in type ? type.aliases : [];
  const isAlignment = isCount(alignment) && Number.isInteger(Math.log2(alignment));
  const hasNames = isText(name) && isList(aliases) && aliases?.every(isText) === true;
  return hasNames && isCount(size) && isAlignment && alignment <= MOST_ALIGNMENT;
}

/** The fields must be in order, apart from each other, and within the struct. */
function hasSoundFields(
  { fields, size }: DataType & { kind: 'struct' },
  types: readonly DataType[],
): boolean {
  if (!isList(fields) || !fields.every(isObject)) return false;
  let end = 0;
  for (const { name, type, offset } of fields) {
    const field = typeAt(types, type);
    if (!isText(name) || field === undefined || !isCount(offset) || offset < end) return false;
    end = offset + field.size;
  }
  return end <= size && size > 0 && new Set(fields.map(({ name }) => name)).size === fields.length;
}

function isSound(type: DataType, types: readonly DataType[]): boolean {
  switch (type.kind) {
    case 'scalar':
      return type.size === SCALAR_SIZES.get(type.scalar);
    case 'vector': {
      const { lanes, scalar, size } = type;
      const hasLanes = isCount(lanes) && lanes > 0 && lanes <= MOST_LANES;
      return hasLanes && size >= lanes * (SCALAR_SIZES.get(scalar) ?? Infinity);
    }
    case 'array': {
      const { element, length, size } = type;
      return (
        isCount(length) && length > 0 && size === length * (typeAt(types, element)?.size ?? NaN)
      );
    }
    case 'pointer': {
      const hasTarget = type.target === undefined || typeAt(types, type.target) !== undefined;
      return hasTarget && type.size === POINTER_SIZE && typeof type.readOnly === 'boolean';
    }
    case 'struct':
      return hasSoundFields(type, types);
    case 'opaque':
      return isText(type.reason);
    default:
      return false;
  }
}

/** What a type holds by value. */
function heldBy(type: DataType): number[] {
  if (type.kind === 'struct') return type.fields.map((field) => field.type);
  return type.kind === 'array' ? [type.element] : [];
}

/** A pointer can lead back to itself only through a struct. */
function wrappedBy(type: DataType): number[] {
  if (type.kind === 'pointer') return type.target === undefined ? [] : [type.target];
  return type.kind === 'array' ? [type.element] : [];
}

/** Takes away each type that is part of no other, until none is left or the rest form a cycle. */
function hasCycle(types: readonly DataType[], partsIn: (type: DataType) => number[]): boolean {
  const uses = types.map(() => 0);
  for (const part of types.flatMap(partsIn)) uses[part]++;
  const free = [...uses.keys()].filter((index) => uses[index] === 0);
  for (const index of free) {
    for (const part of partsIn(types[index])) if (--uses[part] === 0) free.push(part);
  }
  return free.length < types.length;
}

function suits({ dataType, kind, size }: Parameter, types: readonly DataType[]): boolean {
  if (dataType === undefined) return true;
  const type = typeAt(types, dataType);
  return type?.size === size && kind === (type.kind === 'pointer' ? 'pointer' : 'bytes');
}

/** Says what is wrong with a manifest's types, if anything is. */
export function problemWithTypes({ kernels, types = [] }: Manifest): string | undefined {
  if (!isList(types)) return 'its types are not a list';
  const unsized = types.findIndex((type) => !isSized(type));
  const unsound = unsized < 0 ? types.findIndex((type) => !isSound(type, types)) : unsized;
  if (unsound >= 0) return `its type ${unsound} has an impossible layout`;
  if (hasCycle(types, heldBy) || hasCycle(types, wrappedBy)) return 'one of its types holds itself';
  const unsuited = kernels.find(({ parameters }) =>
    parameters?.some((each) => !suits(each, types)),
  );
  return unsuited && `a parameter of kernel ${unsuited.name} does not match its type`;
}
