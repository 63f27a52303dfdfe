// Splits PTX into tokens, as the parser asks for them.
import { InvalidPtx } from '../errors.js';

export interface Token {
  /** A 'dotted' word is a directive or a modifier: `.reg`, `.shared::cta`, `.2d`. */
  readonly kind: 'name' | 'dotted' | 'number' | 'string' | 'mark' | 'end';
  readonly text: string;
  readonly line: number;
  /** Where it starts in the text. */
  readonly at: number;
}

/** The first that matches wins. Malformed numbers are found when they are evaluated. */
const PATTERNS: readonly (readonly [Token['kind'], RegExp])[] = [
  ['number', /WARP_SZ(?![\w$])/y],
  ['name', /[A-Za-z][\w$]*|[_$%][\w$]+/y],
  ['mark', /<<|>>|&&|\|\||[<>=!]=|[,;:(){}[\]<>=+\-*/%&|^~!?@_]/y],
  ['number', /(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?(?![\w$])|\d[\w$]*/y],
  ['dotted', /\.[\w$]+(?:::\w+){0,8}/y],
  ['string', /"[^"\n]*"/y],
];

/** What the C preprocessor leaves behind. */
const LINE_MARKER = /#(?:line)?[ \t]+\d/y;

/** Quotes a piece of the text for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

export class Tokens {
  readonly #text: string;
  #at: number;
  #line: number;
  #following: Token | undefined;
  /** The token that `take` will give. */
  next: Token;

  constructor(text: string, at = 0, line = 1) {
    this.#text = text;
    this.#at = at;
    this.#line = line;
    this.next = this.#read();
  }

  /** The token after the next. */
  get following(): Token {
    return (this.#following ??= this.#read());
  }

  /** A second reader, which starts where this one is. */
  fork(): Tokens {
    return new Tokens(this.#text, this.next.at, this.next.line);
  }

  take(): Token {
    const token = this.next;
    this.next = this.following;
    this.#following = undefined;
    return token;
  }

  sees(text: string): boolean {
    return this.next.text === text;
  }

  seesKind(kind: Token['kind']): boolean {
    return this.next.kind === kind;
  }

  /** Takes the next token if it has this text. */
  accept(text: string): boolean {
    if (!this.sees(text)) return false;
    this.take();
    return true;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.expected(quote(text));
  }

  /** Takes a token of this kind. `what` names it if it is missing. */
  expectKind(kind: Token['kind'], what: string): Token {
    if (!this.seesKind(kind)) throw this.expected(what);
    return this.take();
  }

  /** Reads one or more items, with commas between them. */
  list<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(',')) items.push(item());
    return items;
  }

  /** Reads a list that may be empty, and the brackets around it. */
  enclosed<T>(open: string, close: string, item: () => T): T[] {
    this.expect(open);
    const items = this.sees(close) ? [] : this.list(item);
    this.expect(close);
    return items;
  }

  expected(what: string): InvalidPtx {
    const found = this.seesKind('end') ? 'the text ends' : `found ${quote(this.next.text)}`;
    return this.invalid(`expected ${what}, but ${found}`);
  }

  invalid(problem: string): InvalidPtx {
    return new InvalidPtx(this.next.line, problem);
  }

  #read(): Token {
    this.#skipBlanks();
    const [at, line] = [this.#at, this.#line];
    if (at === this.#text.length) return { kind: 'end', text: '', line, at };
    for (const [kind, pattern] of PATTERNS) {
      pattern.lastIndex = at;
      if (!pattern.test(this.#text)) continue;
      this.#at = pattern.lastIndex;
      return { kind, text: this.#text.slice(at, this.#at), line, at };
    }
    throw new InvalidPtx(line, `no token starts with ${quote(this.#text[at])}`);
  }

  #skipBlanks(): void {
    const text = this.#text;
    while (this.#at < text.length) {
      const character = text[this.#at];
      if (' \t\n\r\f'.includes(character)) {
        this.#moveTo(this.#at + 1);
      } else if (text.startsWith('//', this.#at) || this.#seesLineMarker()) {
        const end = text.indexOf('\n', this.#at);
        this.#at = end < 0 ? text.length : end;
      } else if (text.startsWith('/*', this.#at)) {
        const end = text.indexOf('*/', this.#at + 2);
        if (end < 0) throw new InvalidPtx(this.#line, 'a comment has no end');
        this.#moveTo(end + 2);
      } else {
        return;
      }
    }
  }

  #seesLineMarker(): boolean {
    LINE_MARKER.lastIndex = this.#at;
    return this.#text[this.#at] === '#' && LINE_MARKER.test(this.#text);
  }

  #moveTo(end: number): void {
    for (; this.#at < end; this.#at++) if (this.#text[this.#at] === '\n') this.#line++;
  }
}
