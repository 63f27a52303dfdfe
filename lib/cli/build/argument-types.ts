// Gives the TypeScript types of what kernels take. They must match the checks in lib/launch.
import { innerPointerOf, knownTypeOf } from '../../compiler/signatures/signature.js';
import { type DataType, scalarIn } from '../../images/data-type.js';
import type { Parameter, ScalarType } from '../../images/image.js';
import { ExportNames } from './export-names.js';

export interface TypedKernel {
  readonly name: string;
  readonly parameters: readonly Parameter[];
  /** The list in its manifest. */
  readonly types: readonly DataType[];
}

type Of<Kind extends DataType['kind']> = DataType & { kind: Kind };

/**
 * C++ allows these as a parameter's name, but TypeScript does not allow them as a tuple's label.
 */
const RESERVED_WORD = /^(?:debugger|extends|finally|in|instanceof|super|var|with)$/;
const IDENTIFIER = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;
/** Nobody writes out a longer array, and TypeScript knows the length of no other. */
const LONGEST_TUPLE = 32;
/** The longest text of an element that a tuple repeats. Each dimension multiplies it. */
const MOST_REPEATED = 1000;
const BYTES = 'Uint8Array | Uint8ClampedArray | DataView';

/** The arrays that hold each type of number. */
const ARRAY_TYPES: Record<ScalarType, string> = {
  bool: `${BYTES} | Int8Array`,
  char: `${BYTES} | Int8Array`,
  int8: 'Int8Array',
  uint8: BYTES,
  int16: 'Int16Array',
  uint16: 'Uint16Array',
  int32: 'Int32Array',
  uint32: 'Uint32Array',
  int64: 'BigInt64Array',
  uint64: 'BigUint64Array',
  // Not every TypeScript library declares Float16Array.
  float16: "Uint16Array | (gpu.View & { readonly [Symbol.toStringTag]: 'Float16Array' })",
  bfloat16: 'Uint16Array',
  float32: 'Float32Array',
  float64: 'Float64Array',
};

/** The declarations use these. */
const HELPERS = {
  Pointer: [
    '/** The array, a clause or a device array of it, or null. */',
    "type Pointer<T extends gpu.View> = T | gpu.Clause<T, 'to' | 'from' | 'tofrom' | 'alloc'> | gpu.DeviceArray<T> | null;",
  ],
  Bytes: [
    '/** A view whose bytes are copied. The optional brand keeps clauses and null from its place. */',
    'type Bytes<T = gpu.View> = T & Partial<Omit<gpu.ByValue, keyof gpu.View>>;',
  ],
} as const;

const viewOf = (scalar: ScalarType | undefined): string =>
  scalar ? ARRAY_TYPES[scalar] : 'gpu.View';
const listOf = (element: string): string => `readonly (${element})[]`;
const tupleOf = (element: string, length: number): string =>
  `readonly [${Array<string>(length).fill(element).join(', ')}]`;

function numberOf(scalar: ScalarType | undefined): string {
  if (scalar === 'bool') return 'boolean';
  return scalar?.includes('float') ? 'number' : 'number | bigint';
}

function unpackedNumberOf(scalar: ScalarType): string {
  if (scalar === 'bool') return 'boolean';
  return scalar === 'int64' || scalar === 'uint64' ? 'bigint' : 'number';
}

const lanesOf = (number: string, lanes: number): string =>
  `{ ${Array.from('xyzw'.slice(0, lanes), (lane) => `${lane}: ${number}`).join('; ')} }`;

const vectorOf = (scalar: ScalarType, lanes: number): string =>
  `${tupleOf(numberOf(scalar), lanes)} | ${lanesOf(numberOf(scalar), lanes)}`;

const keyOf = (name: string): string => (IDENTIFIER.test(name) ? name : JSON.stringify(name));

export class ArgumentTypes {
  readonly #names: ExportNames;
  readonly #helpers = new Set<keyof typeof HELPERS>();
  /** The interface for each struct, by a key that is the same for every target. */
  readonly #structs = new Map<
    string,
    { id: string; type: Of<'struct'>; types: readonly DataType[] }
  >();

  constructor(names = new ExportNames([])) {
    this.#names = names;
  }

  tupleFor({ parameters, types }: TypedKernel): string {
    const labelled = parameters.map((parameter, index) => {
      const label = parameter.name?.replace(RESERVED_WORD, '$&_') ?? `argument${index + 1}`;
      return `${label}: ${this.#parameter(parameter, types)}`;
    });
    return `[${labelled.join(', ')}]`;
  }

  /** Adds the structs that no argument is an object of too, since `device.struct` packs them. */
  addStructs(types: readonly DataType[]): void {
    for (const type of types) if (type.kind === 'struct') this.#struct(type, types);
  }

  /** Declares and exports each struct so far, and those that they lead to. Call it once. */
  declarations(): string[] {
    const lines: string[] = [];
    const exported: string[] = [];
    // The map grows as the fields lead to more structs.
    for (const { id, type, types } of this.#structs.values()) {
      const fields = type.fields.flatMap(({ name, type: index }) => [
        `  /** \`${types[index].name}\` */`,
        `  ${keyOf(name)}: ${this.#field(types[index], types)};`,
      ]);
      const body = fields.length > 0 ? fields : ['  [field: string]: never;'];
      const unpacked = type.fields.map(
        ({ name, type: index }) => `  ${keyOf(name)}: ${this.#unpacked(types[index], types)};`,
      );
      lines.push(
        `/** \`${type.name}\` */`,
        `interface $${id} extends gpu.UnpacksAs<unpacked$${id}> {`,
        ...body,
        '}',
        `interface unpacked$${id} {`,
        ...(unpacked.length > 0 ? unpacked : body),
        '}',
      );
      exported.push(`$${id} as ${id}`);
    }
    for (const { id, type } of this.#structs.values()) {
      for (const alias of type.aliases ?? []) exported.push(`$${id} as ${this.#names.add(alias)}`);
    }
    return [
      ...[...this.#helpers].sort().flatMap((helper) => HELPERS[helper]),
      ...lines,
      ...(exported.length > 0 ? [`export type { ${exported.join(', ')} };`] : []),
    ];
  }

  #helper(name: keyof typeof HELPERS, view: string): string {
    this.#helpers.add(name);
    return name === 'Bytes' && view === 'gpu.View' ? name : `${name}<${view}>`;
  }

  #struct(type: Of<'struct'>, types: readonly DataType[]): string {
    // Unnamed structs may share a name.
    const key = `${types.filter(({ name }) => name === type.name).indexOf(type)} ${type.name}`;
    const struct = this.#structs.get(key) ?? { id: this.#names.add(type.name), type, types };
    this.#structs.set(key, struct);
    return `$${struct.id}`;
  }

  /** `gpu.Kernel` itself lets a parameter's array be a clause, a device array or null. */
  #parameter(parameter: Parameter, types: readonly DataType[]): string {
    const type = parameter.dataType === undefined ? undefined : types[parameter.dataType];
    if (type?.kind === 'struct') return `${this.#struct(type, types)} | gpu.ByValue`;
    if (type?.kind === 'pointer') return ['gpu.View', ...this.#copied(type, types)].join(' | ');
    if (parameter.kind === 'scalar') return numberOf(parameter.scalar);
    if (parameter.kind === 'pointer')
      return [viewOf(parameter.scalar), ...this.#rows(parameter)].join(' | ');
    const known = type ? undefined : knownTypeOf(parameter.type);
    return known?.lanes ? `${vectorOf(known.scalar, known.lanes)} | gpu.ByValue` : 'gpu.ByValue';
  }

  /** A pointer to pointers that leads to no struct is described only by its spelling. */
  #rows({ type }: Parameter): string[] {
    const row = innerPointerOf(type);
    if (row === undefined) return [];
    return [listOf([this.#helper('Pointer', viewOf(row.scalar)), ...this.#rows(row)].join(' | '))];
  }

  /** What a pointer takes that the launch copies to the device. */
  #copied({ target, readOnly }: Of<'pointer'>, types: readonly DataType[]): string[] {
    const type = target === undefined ? undefined : types[target];
    if (type?.kind === 'pointer') return [listOf(this.#field(type, types))];
    if (type?.kind !== 'struct' || !readOnly) return [];
    return [this.#struct(type, types), listOf(this.#field(type, types))];
  }

  /** What `unpack` gives for a field. `pack` and a launch must take it back. */
  #unpacked(type: DataType, types: readonly DataType[]): string {
    if (type.kind === 'scalar') return unpackedNumberOf(type.scalar);
    if (type.kind === 'vector') return lanesOf(unpackedNumberOf(type.scalar), type.lanes);
    if (type.kind === 'struct') return `unpacked${this.#struct(type, types)}`;
    if (type.kind === 'opaque') return 'Uint8Array';
    // unpack refuses a struct that holds a pointer.
    if (type.kind === 'pointer') return 'never';
    const element = this.#unpacked(types[type.element], types);
    const isShort = type.length <= LONGEST_TUPLE && element.length <= MOST_REPEATED;
    if (isShort) return `[${Array<string>(type.length).fill(element).join(', ')}]`;
    return `${element}[]`;
  }

  #field(type: DataType, types: readonly DataType[]): string {
    if (type.kind === 'scalar') return numberOf(type.scalar);
    if (type.kind === 'pointer') {
      const target = type.target === undefined ? undefined : types[type.target];
      const array = this.#helper('Pointer', viewOf(scalarIn(target, types)));
      return [array, ...this.#copied(type, types)].join(' | ');
    }
    if (type.kind === 'array') {
      const element = this.#field(types[type.element], types);
      const isShort = type.length <= LONGEST_TUPLE && element.length <= MOST_REPEATED;
      const bytes = this.#helper('Bytes', viewOf(scalarIn(type, types)));
      return `${isShort ? tupleOf(element, type.length) : listOf(element)} | ${bytes}`;
    }
    const bytes = this.#helper('Bytes', 'gpu.View');
    if (type.kind === 'opaque') return bytes;
    const value =
      type.kind === 'struct' ? this.#struct(type, types) : vectorOf(type.scalar, type.lanes);
    return `${value} | ${bytes}`;
  }
}

/** Is the same for two targets only if a kernel takes the same arguments on both. */
export function allTypesOf(kernel: TypedKernel): string {
  const types = new ArgumentTypes();
  const lines = [types.tupleFor(kernel), ...types.declarations()];
  return lines.filter((line) => !/^ *\/\*\*|^export/.test(line)).join('\n');
}
