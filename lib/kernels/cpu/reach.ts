// What a kernel can reach, going by names alone. It may say too much, but never too little.
import type { Declaration } from './outline.js';
import type { Tokens } from './tokens.js';

export class Reach {
  readonly #tokens: Tokens;
  readonly #byName = new Map<string, Declaration[]>();
  readonly #words = new Map<Declaration, string[]>();
  /** What can be called without being named: operators, and functions that are used as values. */
  readonly #unnamed = ['operator'];

  constructor(tokens: Tokens, declarations: readonly Declaration[]) {
    this.#tokens = tokens;
    const functions = new Set<string>();
    for (const declaration of declarations) {
      const { names, parameters, specifiers } = declaration;
      if (specifiers.has('__global__')) continue;
      for (const name of names) {
        this.#byName.set(name, [...(this.#byName.get(name) ?? []), declaration]);
      }
      if (parameters !== undefined && names.length === 1) functions.add(names[0]);
    }
    // An address that is stored can reach another kernel through memory.
    const { list } = tokens;
    for (const [at, token] of list.entries()) {
      if (!functions.has(token)) continue;
      const after = list[at + 1] === '<' ? tokens.closingAngle(at + 1) + 1 : at + 1;
      const before = list[at - 1] === '&' ? at - 2 : at - 1;
      const isValue = /^[,;:)}]$/.test(list[after]) && /^(?:[=,:?({]|return)$/.test(list[before]);
      if (isValue) this.#unnamed.push(token);
    }
  }

  declares(name: string): boolean {
    return this.#byName.has(name);
  }

  mentions(declarations: Iterable<Declaration>, word: RegExp): boolean {
    return [...declarations].some((each) => this.#wordsOf(each).some((one) => word.test(one)));
  }

  /** `roots`, and every declaration that they or `words` lead to by name. */
  named(roots: readonly Declaration[], words: readonly string[] = []): Set<Declaration> {
    const reached = new Set(roots);
    const follow = (word: string): void => {
      for (const declaration of this.#byName.get(word) ?? []) reached.add(declaration);
    };
    words.forEach(follow);
    for (const declaration of reached) this.#wordsOf(declaration).forEach(follow);
    return reached;
  }

  /** The same, with all that might be called in other ways. */
  possible(roots: readonly Declaration[], words: readonly string[]): Set<Declaration> {
    return this.named(roots, [...words, ...this.#unnamed]);
  }

  #wordsOf(declaration: Declaration): string[] {
    let words = this.#words.get(declaration);
    if (words === undefined) {
      words = [...new Set(this.#tokens.list.slice(declaration.start, declaration.end))];
      this.#words.set(declaration, words);
    }
    return words;
  }
}
