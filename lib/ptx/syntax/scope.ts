// The names that a module, a function or a pair of braces declares.
import { InvalidPtx } from '../errors.js';
import { quote, type Token } from './lexer.js';
import type { OperandSyntax, Variable } from './tree.js';

/** A part of the tree while the parser is still filling it in. */
export type Draft<T> = { -readonly [K in keyof T]: T[K] };

/** A variable, with what `name[index]` needs. */
export interface DeclaredVariable extends Variable {
  readonly elementBytes: number;
}

export type Named = Exclude<OperandSyntax, Variable> | DeclaredVariable;

/** `%r<100>` declares `%r0` to `%r99`. Each is made when it is first used. */
interface Range {
  readonly count: number;
  readonly make: (name: string) => Named;
}

/** Splits '%r12' into '%r' and 12. With no digits, the index is past the end of any range. */
function split(name: string): [prefix: string, index: number] {
  let end = name.length;
  while (end > 0 && name[end - 1] >= '0' && name[end - 1] <= '9') end--;
  return [name.slice(0, end), end < name.length ? Number(name.slice(end)) : Infinity];
}

export const declaredTwice = ({ text, line }: Token): InvalidPtx =>
  new InvalidPtx(line, `${quote(text)} is declared twice`);

export class Scope {
  readonly depth: number;
  readonly #outer: Scope | undefined;
  readonly #names = new Map<string, Named>();
  readonly #ranges = new Map<string, Range>();
  /** The lowest index that is declared singly, for each prefix. */
  readonly #lowest = new Map<string, number>();

  constructor(outer?: Scope) {
    this.#outer = outer;
    this.depth = outer ? outer.depth + 1 : 0;
  }

  declare(name: Token, named: Named): void {
    if (this.own(name.text)) throw declaredTwice(name);
    this.#names.set(name.text, named);
    const [prefix, index] = split(name.text);
    this.#lowest.set(prefix, Math.min(index, this.#lowest.get(prefix) ?? Infinity));
  }

  declareRange(prefix: Token, range: Range): void {
    const lowest = this.#lowest.get(prefix.text) ?? Infinity;
    if (this.#ranges.has(prefix.text) || lowest < range.count) throw declaredTwice(prefix);
    this.#ranges.set(prefix.text, range);
  }

  /** What this scope itself declares by that name. */
  own(name: string): Named | undefined {
    const known = this.#names.get(name);
    if (known || this.#ranges.size === 0) return known;
    const [prefix, index] = split(name);
    const range = this.#ranges.get(prefix);
    if (!range || index >= range.count) return undefined;
    // `%r01` is `%r1`.
    const canonical = `${prefix}${index}`;
    const named = this.#names.get(canonical) ?? range.make(canonical);
    this.#names.set(canonical, named);
    return named;
  }

  find(name: string): Named | undefined {
    return this.own(name) ?? this.#outer?.find(name);
  }

  resolve({ text, line }: Token): Named {
    const named = this.find(text);
    if (!named) throw new InvalidPtx(line, `${quote(text)} is not declared`);
    return named;
  }
}
