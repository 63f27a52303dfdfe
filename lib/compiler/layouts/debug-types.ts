// Reads from DWARF what C++ has no way to ask: which members a struct has.
import { isMangled, sourceName } from '../../images/symbol-name.js';
import { entriesIn, type Entry, type Section } from '../dwarf/entries.js';

/** `toConst` says that what a pointer leads to is const, and so may each element of an array be. */
export type Layer = { readonly toConst: boolean } | { readonly length: number };

/** A type as its pointers and arrays, outermost first, and the leaf that is within them. */
export interface Shape {
  readonly layers: readonly Layer[];
  /** The leaf's entry, if it is a struct, a class or a union. */
  readonly record?: number;
  /** The leaf's name, without its namespaces on some compilers. */
  readonly name?: string;
}

export interface Member extends Shape {
  readonly member: string;
}

/** A record's data members, with those of its bases and anonymous structs, or why it is opaque. */
export type Listing = { readonly members: readonly Member[] } | { readonly reason: string };

const Tag = {
  array: 0x01,
  class: 0x02,
  member: 0x0d,
  pointer: 0x0f,
  reference: 0x10,
  struct: 0x13,
  typedef: 0x16,
  union: 0x17,
  inheritance: 0x1c,
  subrange: 0x21,
  const: 0x26,
  volatile: 0x35,
  restrict: 0x37,
  rvalueReference: 0x42,
} as const;
const Attribute = {
  name: 0x03,
  size: 0x0b,
  bitSize: 0x0d,
  upperBound: 0x2f,
  count: 0x37,
  isDeclaration: 0x3c,
  type: 0x49,
  virtuality: 0x4c,
} as const;

const RECORDS: readonly number[] = [Tag.struct, Tag.class, Tag.union];
const TRANSPARENT: readonly number[] = [Tag.typedef, Tag.const, Tag.volatile, Tag.restrict];
const REFERENCES: readonly number[] = [Tag.reference, Tag.rvalueReference];
const KEPT = new Set<number>([Tag.member, Tag.inheritance, Tag.subrange]);

/** NVIDIA's compilers show a base as a member with such a name. */
const BASE_MEMBER = /^__b_(?:\d|N|St)/;
const VIRTUAL_TABLE = /^_?_vptr/;
export const IS_VIRTUAL = 'has virtual functions or a virtual base';
export const IS_UNLISTED = 'has members that its compiler did not list';

const nameOf = (entry: Entry | undefined): string | undefined =>
  entry?.attributes.get(Attribute.name)?.toString();

/** NVRTC 12 mangles the name of a type that is in a namespace, where NVRTC 13 gives its last part. */
function typeNameOf(entry: Entry | undefined): string | undefined {
  const name = nameOf(entry);
  if (name === undefined || !isMangled(name)) return name;
  const source = sourceName(name);
  return source?.isTemplate ? undefined : source?.name.split('::').at(-1);
}

export class DebugTypes {
  readonly #entries = new Map<number, Entry>();
  readonly #children = new Map<number, Entry[]>();
  readonly #listings = new Map<number, Listing>();
  readonly #aliases = new Map<number, Set<string>>();

  /** Throws a RangeError if the DWARF is unreadable. */
  constructor(sections: readonly Section[]) {
    const path: Entry[] = [];
    const typedefs: Entry[] = [];
    for (const entry of entriesIn(sections)) {
      this.#entries.set(entry.id, entry);
      path[entry.depth] = entry;
      if (entry.depth === 0) continue;
      const parent = path[entry.depth - 1];
      if (entry.tag === Tag.typedef && !RECORDS.includes(parent.tag)) typedefs.push(entry);
      if (KEPT.has(entry.tag) && !this.#children.get(parent.id)?.push(entry)) {
        this.#children.set(parent.id, [entry]);
      }
    }
    for (const typedef of typedefs) {
      const { layers, record } = this.#shapeOf(typedef);
      const name = typeNameOf(typedef);
      if (record === undefined || layers.length > 0 || name === undefined) continue;
      this.#aliases.set(record, (this.#aliases.get(record) ?? new Set()).add(name));
    }
  }

  findRecord(name: string): number | undefined {
    for (const entry of this.#entries.values()) {
      if (entry.tag === Tag.struct && typeNameOf(entry) === name) return entry.id;
    }
    return undefined;
  }

  /** Zero if the record is only declared here. Its definition may be one that no code needed. */
  sizeOf(record: number): number {
    return Number(this.#entries.get(record)?.attributes.get(Attribute.size) ?? 0);
  }

  /** The typedefs that the module's code uses for a record, without their namespaces. */
  aliasesOf(record: number): string[] {
    return [...(this.#aliases.get(record) ?? [])];
  }

  list(record: number): Listing {
    const listing = this.#listings.get(record) ?? this.#list(record);
    this.#listings.set(record, listing);
    return listing;
  }

  #list(record: number): Listing {
    if (this.#entries.get(record)?.tag === Tag.union) return { reason: 'is a union' };
    if (this.sizeOf(record) === 0) return { reason: IS_UNLISTED };
    const members = new Map<string, Member>();
    for (const child of this.#children.get(record) ?? []) {
      const part = this.#partOf(child);
      if ('reason' in part) return part;
      for (const each of part.members) {
        if (members.has(each.member)) return { reason: `has two members named ${each.member}` };
        members.set(each.member, each);
      }
    }
    return { members: [...members.values()] };
  }

  /** What one entry of a record adds to its members. */
  #partOf(entry: Entry): Listing {
    const { attributes, tag } = entry;
    const member = nameOf(entry);
    // Only a static member is a declaration.
    if (attributes.has(Attribute.isDeclaration)) return { members: [] };
    if (attributes.get(Attribute.virtuality) || VIRTUAL_TABLE.test(member ?? '')) {
      return { reason: IS_VIRTUAL };
    }
    if (attributes.has(Attribute.bitSize)) {
      // A bit-field with no name is padding, and some compilers leave it out.
      return member === undefined ? { members: [] } : { reason: `has the bit-field ${member}` };
    }
    const { leaf, ...shape } = this.#shapeOf(entry);
    if (tag === Tag.inheritance || member === undefined || BASE_MEMBER.test(member)) {
      return this.#merged(leaf);
    }
    if (leaf && REFERENCES.includes(leaf.tag)) return { reason: `has the reference ${member}` };
    const outer = shape.layers.at(0);
    if (outer && 'length' in outer && outer.length === 0) {
      return { reason: `has the array ${member}, which has no length` };
    }
    return { members: [{ member, ...shape }] };
  }

  /** The members of a base or an anonymous struct count as the record's own. */
  #merged(part: Entry | undefined): Listing {
    if (part === undefined || !RECORDS.includes(part.tag)) return { reason: IS_UNLISTED };
    if (part.tag !== Tag.union) return this.list(part.id);
    const names = (this.#children.get(part.id) ?? []).flatMap((each) => nameOf(each) ?? []);
    return { reason: `has an anonymous union${names.length > 0 ? ` of ${names.join(', ')}` : ''}` };
  }

  #typeOf(entry: Entry): Entry | undefined {
    return this.#entries.get(Number(entry.attributes.get(Attribute.type)));
  }

  #shapeOf(entry: Entry): Shape & { leaf?: Entry } {
    const layers: Layer[] = [];
    let pointer = { toConst: false };
    let leaf = this.#typeOf(entry);
    for (; leaf; leaf = this.#typeOf(leaf)) {
      if (leaf.tag === Tag.const) pointer.toConst = true;
      else if (leaf.tag === Tag.pointer) layers.push((pointer = { toConst: false }));
      else if (leaf.tag === Tag.array) layers.push(...this.#dimensionsOf(leaf));
      else if (!TRANSPARENT.includes(leaf.tag)) break;
    }
    const record = leaf && RECORDS.includes(leaf.tag) ? leaf.id : undefined;
    return { layers, record, name: typeNameOf(leaf), leaf };
  }

  #dimensionsOf(array: Entry): Layer[] {
    return (this.#children.get(array.id) ?? []).map(({ attributes }) => {
      const last = Number(attributes.get(Attribute.upperBound) ?? -1);
      const length = Number(attributes.get(Attribute.count) ?? last + 1);
      // An unknown length may be written as -1.
      return { length: Number.isSafeInteger(length) ? length : 0 };
    });
  }
}
