// Writes seeded random structs, with padding, nesting, bases, packing and alignas.

/** Each is a C++ type, and the scalar that a manifest gives it. */
const SCALARS = [
  ['bool', 'bool'],
  ['char', 'char'],
  ['signed char', 'int8'],
  ['unsigned char', 'uint8'],
  ['short', 'int16'],
  ['unsigned short', 'uint16'],
  ['int', 'int32'],
  ['unsigned', 'uint32'],
  ['long long', 'int64'],
  ['unsigned long long', 'uint64'],
  ['float', 'float32'],
  ['double', 'float64'],
];
const HALF = ['__half', 'float16'];
const VECTOR_STEMS = [
  ['char', 'int8'],
  ['ushort', 'uint16'],
  ['int', 'int32'],
  ['float', 'float32'],
  ['double', 'float64'],
];
const MOST_DEPTH = 3;
/** No member is aligned to more, so alignas(16) never asks for less than a type has. */
const MOST_ALIGNMENT = 16;

class Writer {
  declarations = [];
  #state;
  #prefix;
  #options;
  #names = 0;

  constructor(seed, options) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
    this.#prefix = `R${seed}_`;
    this.#options = options;
  }

  #below(limit) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * limit);
  }

  #pick(list) {
    return list[this.#below(list.length)];
  }

  #scalar() {
    const [name, scalar] = this.#pick(this.#options.halves ? [...SCALARS, HALF] : SCALARS);
    return { kind: 'scalar', name, scalar };
  }

  #enum() {
    const [under, scalar] = this.#pick(SCALARS.slice(2, 10));
    const name = `${this.#prefix}Enum${this.#names++}`;
    this.declarations.push(`enum class ${name} : ${under} { first, second };`);
    return { kind: 'scalar', name, scalar };
  }

  #vector() {
    const [stem, scalar] = this.#pick(VECTOR_STEMS);
    const lanes = 1 + this.#below(stem === 'double' ? 3 : 4);
    return { kind: 'vector', name: stem + lanes, scalar, lanes };
  }

  #pointer() {
    const [target, readOnly] = [this.#scalar(), this.#below(2) === 0];
    return {
      kind: 'pointer',
      name: `${readOnly ? 'const ' : ''}${target.name}*`,
      target,
      readOnly,
    };
  }

  #element(depth) {
    const roll = this.#below(10);
    if (roll < 2 && depth < MOST_DEPTH) return this.struct(depth + 1);
    if (roll === 2) return this.#vector();
    if (roll === 3) return this.#enum();
    return roll === 4 && this.#options.pointers ? this.#pointer() : this.#scalar();
  }

  /** A packed struct holds only scalars, since a GPU would fault on a misaligned vector. */
  #member(depth, isPacked) {
    const name = `f${this.#names++}`;
    const element = isPacked ? this.#scalar() : this.#element(depth);
    const lengths = Array.from(
      { length: this.#pick([0, 0, 0, 1, 1, 2]) },
      () => 1 + this.#below(3),
    );
    const type = lengths.reduceRight(
      (inner, length) => ({ kind: 'array', element: inner, length }),
      element,
    );
    const aligned = !isPacked && this.#below(8) === 0 ? `alignas(${MOST_ALIGNMENT}) ` : '';
    const bounds = lengths.map((length) => `[${length}]`).join('');
    return { name, type, text: `${aligned}${element.name} ${name}${bounds};` };
  }

  struct(depth) {
    const name = `${this.#prefix}Struct${this.#names++}`;
    const style = this.#pick(['plain', 'plain', 'aligned', 'packed', 'derived', 'typedef']);
    const base = style === 'derived' && depth < MOST_DEPTH ? this.struct(depth + 1) : undefined;
    const members = Array.from({ length: 1 + this.#below(5) }, () =>
      this.#member(depth, style === 'packed'),
    );
    const body = `{ ${members.map(({ text }) => text).join(' ')} }`;
    const plain = `struct ${name} ${base ? `: ${base.name} ` : ''}${body};`;
    const special = {
      aligned: `struct alignas(${MOST_ALIGNMENT}) ${name} ${body};`,
      packed: `#pragma pack(push, ${this.#pick([1, 2, 4])})\n${plain}\n#pragma pack(pop)`,
      typedef: `typedef struct ${body} ${name};`,
    };
    this.declarations.push(special[style] ?? plain);
    const own = members.map(({ name, type }) => ({ name, type }));
    return { kind: 'struct', name, fields: [...(base?.fields ?? []), ...own] };
  }
}

/**
 * Gives C++ declarations as `source`, the `name` of the outermost struct, and its `type` as a tree:
 *
 *     { kind: 'struct', name, fields: [{ name, type }] }    a base's fields come first
 *     { kind: 'array', element, length }
 *     { kind: 'scalar', name, scalar }                      an enum too
 *     { kind: 'vector', name, scalar, lanes }
 *     { kind: 'pointer', name, target, readOnly }           only with `pointers`, and to a scalar
 *
 * The sources of different seeds can share a module. With `halves`, it must include cuda_fp16.h.
 */
export function randomStruct(seed, { pointers = false, halves = false } = {}) {
  const writer = new Writer(seed, { pointers, halves });
  const type = writer.struct(0);
  return { source: `${writer.declarations.join('\n')}\n`, name: type.name, type };
}

/** Lists each scalar, vector and pointer in a tree, with its path from the root: 'f1[2].f3'. */
export function leavesOf(type, path = '') {
  if (type.kind === 'struct') {
    return type.fields.flatMap((field) =>
      leavesOf(field.type, `${path && `${path}.`}${field.name}`),
    );
  }
  if (type.kind !== 'array') return [{ path, type }];
  return Array.from({ length: type.length }, (_, at) =>
    leavesOf(type.element, `${path}[${at}]`),
  ).flat();
}
