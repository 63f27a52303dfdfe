// The directives that tie PTX to its source: `.file`, `.loc` and `.section`.
import type { Tokens } from './lexer.js';
import { readCount } from './literals.js';
import { findOrigins, type InlinedLine } from './own-lines.js';
import type { Draft } from './scope.js';
import type { InstructionSyntax } from './tree.js';

interface Position {
  readonly file: number;
  readonly line: number;
  /** Tells it from the other positions on its line. */
  readonly key: string;
}

interface Location {
  readonly position: Position;
  /** The outermost call that it is inlined in. */
  readonly call?: Position;
  readonly inlined?: InlinedLine;
}

function readPosition(tokens: Tokens): Position {
  const file = readCount(tokens, 'the number of a file');
  const line = readCount(tokens, 'a line');
  return { file, line, key: `${file} ${line} ${readCount(tokens, 'a column')}` };
}

/** Skips a number, a label or a section's name, or a sum or difference of two. */
function skipDebugValue(tokens: Tokens): void {
  tokens.accept('-');
  do {
    const isValue = tokens.seesKind('name') || tokens.seesKind('dotted');
    tokens.expectKind(isValue ? tokens.next.kind : 'number', 'a value');
  } while (tokens.accept('+') || tokens.accept('-'));
}

/** The last part of a quoted path. Compilers write the bytes outside ASCII in octal. */
function fileName(quoted: string): string {
  const bytes = Buffer.from(quoted.slice(1, -1))
    .toString('latin1')
    .replace(/\\([0-3][0-7]{2}|\\)/g, (_, code: string) =>
      code === '\\' ? code : String.fromCharCode(parseInt(code, 8)),
    );
  const path = Buffer.from(bytes, 'latin1').toString();
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1).slice(0, 255);
}

/** Enough of a symbol to show its namespace. */
const MOST_OF_SYMBOL = 400;

/** Gives instructions their places in the source. That waits for the end, as `.file` may. */
export class Places {
  readonly #files = new Map<number, string>();
  /** The outermost call around each position, when a `.loc` last gave it. */
  readonly #calls = new Map<string, Position | undefined>();
  readonly #placed: [Draft<InstructionSyntax>, Location][] = [];
  #current: Location | undefined;
  /** The rest is kept only for the user's own lines. */
  readonly #wantsOwnLines: boolean;
  readonly #lines: InlinedLine[] = [];
  readonly #lastLines = new Map<string, InlinedLine>();
  readonly #symbols = new Map<string, string>();

  constructor(wantsOwnLines: boolean) {
    this.#wantsOwnLines = wantsOwnLines;
  }

  /** Reads what follows `.section`. Only the symbols of inlined functions are of use. */
  readSection(tokens: Tokens): void {
    const { text } = tokens.expectKind('dotted', 'the name of a section');
    const hasSymbols = this.#wantsOwnLines && text === '.debug_str';
    let label = '';
    tokens.expect('{');
    while (!tokens.accept('}')) {
      if (['.b8', '.b16', '.b32', '.b64'].some((type) => tokens.accept(type))) {
        tokens.list(() => {
          if (hasSymbols) this.#extendSymbol(label, Number(tokens.next.text));
          skipDebugValue(tokens);
        });
      } else {
        label = tokens.expectKind('name', 'debugging data').text;
        tokens.expect(':');
      }
    }
  }

  /** Reads what follows `.file`. */
  readFile(tokens: Tokens): void {
    const file = readCount(tokens, 'the number of a file');
    if (this.#files.has(file)) throw tokens.invalid(`file ${file} is declared twice`);
    this.#files.set(file, fileName(tokens.expectKind('string', 'the name of a file').text));
    if (tokens.accept(',')) tokens.list(() => readCount(tokens, 'a time or a size', Infinity));
  }

  /** Reads what follows `.loc`. */
  readLocation(tokens: Tokens): void {
    const position = readPosition(tokens);
    let call: Position | undefined;
    let inlining: Pick<InlinedLine, 'label' | 'caller'> = {};
    if (tokens.accept(',')) {
      tokens.expect('function_name');
      const label = tokens.next.text;
      skipDebugValue(tokens);
      tokens.expect(',');
      tokens.expect('inlined_at');
      const caller = readPosition(tokens);
      call = this.#calls.get(caller.key) ?? (caller.line > 0 ? caller : undefined);
      inlining = { label, caller: this.#lastLines.get(caller.key) ?? this.#addLine(caller) };
    }
    this.#calls.set(position.key, call);
    const inlined = this.#addLine(position, inlining);
    // Line 0 marks code that comes from several lines.
    if (position.line > 0) this.#current = { position, call, inlined };
    if (tokens.accept('.loc_intermediate')) readPosition(tokens);
  }

  startFunction(): void {
    this.#current = undefined;
  }

  /** Notes that this instruction is at the last `.loc`. */
  note(instruction: InstructionSyntax): void {
    if (this.#current) this.#placed.push([instruction, this.#current]);
  }

  finish(): void {
    const origins = findOrigins(this.#lines, this.#files, this.#symbols);
    for (const [instruction, { position, call, inlined }] of this.#placed) {
      const [inner, outer] = [this.#describe(position), call && this.#describe(call)];
      const place = inner && outer ? `${inner}, inlined at ${outer}` : (inner ?? outer);
      if (place) instruction.place = place;
      const origin = inlined && origins.get(inlined);
      if (origin?.ownLines.length) Object.assign(instruction, origin);
    }
  }

  #addLine(position: Position, inlining: Partial<InlinedLine> = {}): InlinedLine | undefined {
    if (!this.#wantsOwnLines) return undefined;
    const line = { ...position, ...inlining };
    this.#lines.push(line);
    this.#lastLines.set(position.key, line);
    return line;
  }

  #extendSymbol(label: string, code: number): void {
    const start = this.#symbols.get(label) ?? '';
    if (start.length < MOST_OF_SYMBOL) this.#symbols.set(label, start + String.fromCharCode(code));
  }

  #describe({ file, line }: Position): string | undefined {
    const name = this.#files.get(file);
    return name === undefined ? undefined : `${name}:${line}`;
  }
}
