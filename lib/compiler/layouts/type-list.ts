// Joins a survey's plan and its answers into a manifest's list of types.
import type { DataType, Field } from '../../images/data-type.js';
import { problemWithTypes } from '../../images/type-checks.js';
import { KNOWN_TYPES, POINTER_LAYOUT } from '../signatures/known-types.js';
import { RECORD, VOID } from '../signatures/probe.js';
import type { Answer } from './answers.js';
import { IS_UNLISTED, type Layer } from './debug-types.js';
import type { Plan, Slot } from './plan.js';

export interface Layouts {
  readonly types: readonly DataType[];
  /** The index of each parameter's type. */
  readonly roots: readonly number[];
}

const IS_INCOMPLETE = 'is declared but not defined';
const IS_UNSUPPORTED = 'has no counterpart in JavaScript';
const IS_UNCLEAR = 'is not described consistently by its compiler';
const RESERVED = /^_[_A-Z]/;

/** Spells a type as C++ does: 'const float* const*', 'float*[2]' or 'float(*)[2]'. */
function spell(leaf: string, layers: readonly Layer[]): string {
  let [declarator, isConst] = ['', false];
  for (const layer of layers) {
    if ('length' in layer) {
      declarator = `${declarator.startsWith('*') ? `(${declarator})` : declarator}[${layer.length}]`;
    } else {
      declarator = `*${isConst ? ' const' : ''}${declarator}`;
      isConst = layer.toConst;
    }
  }
  return `${isConst ? 'const ' : ''}${leaf}${declarator}`;
}

class TypeList {
  readonly types: DataType[] = [];
  readonly #plan: Plan;
  readonly #answers: readonly Answer[];
  readonly #tagsByOwner = new Map<number | undefined, number[]>();
  readonly #indexes = new Map<string, number>();
  /** The structs whose fields are yet to be added. A pointer may lead back to any of them. */
  readonly #unfinished: { fields: Field[]; tags: readonly number[] }[] = [];

  constructor(plan: Plan, answers: readonly Answer[]) {
    this.#plan = plan;
    this.#answers = answers;
    for (const [tag, { owner }] of plan.slots.entries()) {
      if (!this.#tagsByOwner.get(owner)?.push(tag)) this.#tagsByOwner.set(owner, [tag]);
    }
  }

  /** Adds each parameter's type and all that it leads to, and gives their indexes. */
  addRoots(): number[] {
    const roots = (this.#tagsByOwner.get(undefined) ?? []).map((tag) => {
      if (this.#isConsistent(tag)) return this.#typeOf(tag);
      throw new RangeError("A parameter's type is not described consistently");
    });
    for (const { fields, tags } of this.#unfinished) {
      for (const tag of tags) {
        const { offset } = this.#answers[tag];
        fields.push({ name: this.#plan.slots[tag].member, type: this.#typeOf(tag), offset });
      }
    }
    return roots;
  }

  #add(key: string, make: () => DataType): number {
    const index = this.#indexes.get(key) ?? this.types.push(make()) - 1;
    this.#indexes.set(key, index);
    return index;
  }

  #addPlain(type: DataType): number {
    return this.#add(JSON.stringify(type), () => type);
  }

  #leafName(tag: number): string {
    const { number, isEnum, name } = this.#answers[tag];
    const known = isEnum ? undefined : KNOWN_TYPES.at(number)?.name;
    return known ?? name ?? this.#plan.slots[tag].name ?? '(unnamed)';
  }

  #typeOf(tag: number): number {
    const { layers } = this.#plan.slots[tag];
    let index = this.#leafOf(tag);
    for (const [at, layer] of [...layers.entries()].reverse()) {
      const name = spell(this.#leafName(tag), layers.slice(at));
      if ('toConst' in layer) {
        const target = index === undefined ? {} : { target: index };
        index = this.#addPlain({ name, ...POINTER_LAYOUT, ...target, readOnly: layer.toConst });
      } else if (index !== undefined) {
        const { size, alignment } = this.types[index];
        const whole = { name, size: size * layer.length, alignment };
        index = this.#addPlain({ ...whole, kind: 'array', element: index, length: layer.length });
      }
    }
    if (index === undefined) throw new RangeError('A member is void');
    return index;
  }

  /** Void has no entry. */
  #leafOf(tag: number): number | undefined {
    const { number, leafSize: size, leafAlignment: alignment } = this.#answers[tag];
    if (number === VOID) return undefined;
    const sized = { name: this.#leafName(tag), size, alignment };
    const { record } = this.#plan.slots[tag];
    if (number === RECORD && record !== undefined) return this.#recordOf(record, tag, sized);
    const known = KNOWN_TYPES.at(number);
    if (known === undefined || size === 0) {
      const reason = known ? IS_INCOMPLETE : IS_UNSUPPORTED;
      return this.#addPlain({ ...sized, kind: 'opaque', reason });
    }
    const { scalar, lanes } = known;
    return this.#addPlain(
      lanes ? { ...sized, kind: 'vector', scalar, lanes } : { ...sized, kind: 'scalar', scalar },
    );
  }

  #recordOf(
    record: number,
    tag: number,
    sized: Pick<DataType, 'name' | 'size' | 'alignment'>,
  ): number {
    // The debug information may have taken two structs for one.
    if (!this.#answers[tag].isExpected) {
      return this.#addPlain({ ...sized, kind: 'opaque', reason: IS_UNCLEAR });
    }
    return this.#add(`${record} ${sized.name} ${sized.size}`, () => {
      const aliases = this.#plan.types
        .aliasesOf(record)
        .filter((alias) => alias !== sized.name && !RESERVED.test(alias));
      const named = { ...sized, ...(aliases.length > 0 && { aliases: aliases.sort() }) };
      const offsetOf = (each: number): number => this.#answers[each].offset;
      const tags = (this.#tagsByOwner.get(record) ?? []).toSorted(
        (a, b) => offsetOf(a) - offsetOf(b),
      );
      const reason = this.#whyOpaque(record, sized.size, tags);
      if (reason !== undefined) return { ...named, kind: 'opaque', reason };
      const fields: Field[] = [];
      this.#unfinished.push({ fields, tags });
      return { ...named, kind: 'struct', fields };
    });
  }

  #whyOpaque(record: number, size: number, tags: readonly number[]): string | undefined {
    const { reasons, slots, types } = this.#plan;
    const reason = reasons.get(record);
    if (size === 0) return reason === IS_UNLISTED ? IS_INCOMPLETE : IS_UNCLEAR;
    if (reason !== undefined) return reason;
    if (size !== types.sizeOf(record)) return IS_UNCLEAR;
    const hidden = tags.find((tag) => !this.#answers[tag].isFound);
    if (hidden !== undefined) return `has the member ${slots[hidden].member}, which is not public`;
    let end = 0;
    for (const tag of tags) {
      const problem = this.#problemWith(slots[tag], tag, end);
      if (problem !== undefined) return `has the member ${slots[tag].member}, ${problem}`;
      end = this.#answers[tag].offset + this.#answers[tag].size;
    }
    return end > size ? IS_UNCLEAR : undefined;
  }

  /** `end` is where the member before it ends. */
  #problemWith({ layers }: Slot, tag: number, end: number): string | undefined {
    const { number, offset, leafSize, name } = this.#answers[tag];
    const isUnknown = number !== RECORD && number !== VOID && !KNOWN_TYPES.at(number);
    const isBehindPointer = layers.some((layer) => 'toConst' in layer);
    // A pointer to any kind of data is a device pointer, and only a function has no size.
    if (isUnknown && isBehindPointer && leafSize === 0 && this.#isConsistent(tag)) {
      return 'which points to a function';
    }
    if (isUnknown && !(isBehindPointer && this.#isConsistent(tag))) {
      return `whose type${name ? ` ${name}` : ''} ${IS_UNSUPPORTED}`;
    }
    if (!this.#isConsistent(tag)) return `whose type ${IS_UNCLEAR}`;
    return offset < end ? 'which overlaps another' : undefined;
  }

  /** Whether the debug information and the answers give a slot the same form and size. */
  #isConsistent(tag: number): boolean {
    const { layers, record } = this.#plan.slots[tag];
    const answer = this.#answers[tag];
    const size = layers.reduceRight(
      (inner, layer) => ('length' in layer ? inner * layer.length : POINTER_LAYOUT.size),
      answer.leafSize,
    );
    const hasRecord = answer.number !== RECORD || record !== undefined;
    return hasRecord && answer.layers === layers.length && answer.size === size;
  }
}

/** A typedef has lost its namespace, so it must not be taken for another struct's name. */
function withoutAmbiguousAliases(types: readonly DataType[]): DataType[] {
  const uses = new Map<string, number>();
  for (const type of types) {
    const names = [type.name, ...('aliases' in type ? (type.aliases ?? []) : [])];
    for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);
  }
  return types.map((type) => {
    if (!('aliases' in type)) return type;
    const { aliases = [], ...rest } = type;
    const kept = aliases.filter((alias) => uses.get(alias) === 1);
    return kept.length > 0 ? { ...rest, aliases: kept } : rest;
  });
}

/** Throws a RangeError if the answers contradict the plan about a parameter, or each other. */
export function listTypes(plan: Plan, answers: readonly Answer[]): Layouts {
  const list = new TypeList(plan, answers);
  const roots = list.addRoots();
  const types = withoutAmbiguousAliases(list.types);
  // A bundle with such a list would be refused.
  const problem = problemWithTypes({ kernels: [], variables: [], types });
  if (problem !== undefined) throw new RangeError(problem);
  return { types, roots };
}
