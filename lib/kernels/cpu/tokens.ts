// Preprocessed C++ as tokens that can be replaced in place, leaving every line where it was.
import { closingBracket, isIdentifier } from '../signature-declarations.js';

const TOKEN =
  /^[ \t]*#.*|(?:u8|[uUL])?R"([^\s()\\]*)\([^]*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\.?\d(?:[eEpP][+-]|[\w.'])*|[\p{ID_Continue}$]+|::|->|\+\+|--|&&|\|\||<<<|<<=?|>>?=|[-+*/%&|^=!<]=|\S/gmu;
const LINE_MARKER = /^# \d+ "((?:\\.|[^"\\])*)"([ \d]*)$/;

export class Tokens {
  /** Those of the user's own files. System headers and directives pass through untouched. */
  readonly list: string[] = [];
  readonly #text: string;
  readonly #starts: number[] = [];
  readonly #replacements = new Map<number, string>();

  constructor(text: string) {
    this.#text = text;
    // Going by the file, since g++ flags an expanded macro by where it was defined.
    const systemHeaders = new Set<string>();
    let inSystemHeader = false;
    for (const { 0: token, index } of text.matchAll(TOKEN)) {
      if (token.trimStart().startsWith('#')) {
        const marker = LINE_MARKER.exec(token);
        if (marker === null) continue;
        const [, file, flags] = marker;
        if (flags.includes('1 3')) systemHeaders.add(file);
        inSystemHeader = systemHeaders.has(file);
      } else if (!inSystemHeader) {
        this.list.push(token);
        this.#starts.push(index);
      }
    }
  }

  /** The index of the bracket that closes the one at `open`. */
  closing(open: number): number {
    return closingBracket(this.list, open);
  }

  /** The index of the `>` that closes the `<` at `open`, or `open` if that was a comparison. */
  closingAngle(open: number): number {
    for (let at = open + 1; at < this.list.length; at++) {
      const token = this.list[at];
      if (token === '>') return at;
      if (token === '(' || token === '[') at = this.closing(at);
      else if (token === '<' && isIdentifier(this.list[at - 1])) at = this.closingAngle(at);
      else if (';{})'.includes(token)) break;
    }
    return open;
  }

  /** The first of `wanted` from `start` on that lies in no bracket opened since. */
  find(start: number, ...wanted: string[]): number {
    let at = start;
    for (; at < this.list.length && !wanted.includes(this.list[at]); at++) {
      if ('([{'.includes(this.list[at])) at = this.closing(at);
    }
    return Math.min(at, this.list.length);
  }

  /** The same, passing over template arguments too. */
  findOutsideAngles(start: number, ...wanted: string[]): number {
    let at = this.find(start, '<', ...wanted);
    while (this.list[at] === '<') at = this.find(this.closingAngle(at) + 1, '<', ...wanted);
    return at;
  }

  /** The original tokens from `start` up to `end`, on one line. */
  spell(start: number, end: number): string {
    const touchesNext = (at: number): boolean =>
      this.#starts[at] + this.list[at].length === this.#starts[at + 1];
    return this.list
      .slice(start, end)
      .map((token, offset) => (touchesNext(start + offset) ? token : `${token} `))
      .join('');
  }

  replace(at: number, text: string): void {
    if (at < this.list.length) this.#replacements.set(at, text);
  }

  /** Replaces the token itself, and keeps what was put around it. A removed one stays so. */
  rename(at: number, text: string): void {
    this.replace(at, (this.#replacements.get(at) ?? this.list[at]).replace(this.list[at], text));
  }

  prepend(at: number, text: string): void {
    this.replace(at, `${text} ${this.#replacements.get(at) ?? this.list[at]}`);
  }

  append(at: number, text: string): void {
    this.replace(at, `${this.#replacements.get(at) ?? this.list[at]} ${text}`);
  }

  remove(start: number, end = start + 1): void {
    for (let at = start; at < end; at++) this.replace(at, ' ');
  }

  /** The text with every replacement made. */
  render(): string {
    let result = '';
    let done = 0;
    for (const [at, text] of [...this.#replacements].sort(([a], [b]) => a - b)) {
      result += this.#text.slice(done, this.#starts[at]) + text;
      done = this.#starts[at] + this.list[at].length;
    }
    return result + this.#text.slice(done);
  }
}
