// Reads and edits the assembly of a module for macOS or Windows.
import type { System } from '../../../base/system.js';
import type { ProcessResult } from '../../../native/process.js';
import type { ToolFiles } from '../../programs.js';
import { unsuitableCompiler } from '../systems.js';

const LABEL = /^("[^"\n]+"|[^\s":]+):/gm;
const UNQUOTED_SECTION = /^(\t\.section\t)(\.\w+\$[^,\n]*)(?=,.*,"[^"\n]*"$)/gm;
const DATA = /[ \t]*\.(byte|short|word|long|quad|zero|space)[ \t]+(-?\d+)\b.*\n/y;
const DATA_BYTES: Partial<Record<string, number>> = {
  byte: 1,
  short: 2,
  word: 2,
  long: 4,
  quad: 8,
};
/** A call, a jump, or the taking of an address. */
const USE =
  /^\s+(?:callq?|j[a-z]+|bl?|\.quad)\s+([a-z_]\w*)\s*(?:$|[#;])|^\s+[a-z].*?\s([a-z_]\w*)(?:@GOT|\(%rip\))/gim;
/** The ways to define a symbol without a label. */
const DEFINITION = /^\s*(?:\.(?:set|l?comm)\s+|\.zerofill\s+\w+,\w+,)?(\w+)(?=,|\s=)/gm;
/** What code has if its thread-local variables are the system's own. */
const NATIVE_THREAD_LOCAL = /^\s+[a-z].*(?:\b_tls_index\b|@TLVP)|^\.refptr\._tls_index:/m;

/** Only symbols have bytes outside ASCII, and those are UTF-8. Compilers escape all others. */
export function assemblyText(bytes: Uint8Array): string {
  // Each compiler writes one thing that its own assembler refuses.
  return Buffer.from(bytes)
    .toString()
    .replaceAll('__emutls_v.*', '__emutls_v.')
    .replace(UNQUOTED_SECTION, '$1"$2"');
}

export interface Label {
  /** The symbol as C++ mangles it. */
  readonly name: string;
  /** As the assembly spells it, with any prefix and quotation marks. */
  readonly written: string;
  /** Where the next line starts. */
  readonly end: number;
}

/** The completed text, and what its system's linker needs. */
export interface Link {
  readonly text: string;
  readonly options: readonly string[];
  readonly inputs?: ToolFiles['inputs'];
}

export class Assembly {
  /** What comes before the name of every C symbol. */
  readonly prefix: string;
  readonly labels: readonly Label[];
  readonly text: string;
  readonly #edits: { start: number; end: number; bytes: Uint8Array }[] = [];
  #externalFunctions: string[] | undefined;

  constructor({ output }: ProcessResult, system: System) {
    this.prefix = system === 'macos' ? '_' : '';
    this.text = assemblyText(output);
    if (NATIVE_THREAD_LOCAL.test(this.text)) {
      throw unsuitableCompiler(system, 'it does not emulate thread-local variables');
    }
    this.labels = Array.from(this.text.matchAll(LABEL), ({ 1: written, index }) => ({
      name: written.replaceAll('"', '').slice(this.prefix.length),
      written,
      end: this.text.indexOf('\n', index) + 1,
    }));
  }

  /** The numbers that follow a label, up to its first address. A change to them is kept. */
  editData(label: Label): Uint8Array {
    const [bytes, end] = this.#read(label);
    this.#edits.push({ start: label.end, end, bytes });
    return bytes;
  }

  readData(label: Label): Buffer {
    return this.#read(label)[0];
  }

  #read(label: Label): [Buffer, number] {
    const pieces: Buffer[] = [];
    let end = (DATA.lastIndex = label.end);
    for (let found; (found = DATA.exec(this.text)); end = DATA.lastIndex) {
      const size = DATA_BYTES[found[1]];
      const piece = Buffer.alloc(size === undefined ? Number(found[2]) : 8);
      if (size !== undefined) piece.writeBigUInt64LE(BigInt.asUintN(64, BigInt(found[2])));
      pieces.push(piece.subarray(0, size));
    }
    return [Buffer.concat(pieces), end];
  }

  /**
   * The C functions and variables that it uses and does not define. The linker reports any missing
   * C++ one.
   */
  externalFunctions(): readonly string[] {
    return (this.#externalFunctions ??= this.#findExternalFunctions());
  }

  #findExternalFunctions(): string[] {
    const defined = new Set([
      ...this.labels.map(({ written }) => written),
      ...Array.from(this.text.matchAll(DEFINITION), ([, symbol]) => symbol),
    ]);
    const used = Array.from(this.text.matchAll(USE), (found) => found.slice(1).join(''));
    return [...new Set(used)]
      .filter((symbol) => !defined.has(symbol) && symbol.startsWith(this.prefix))
      .map((symbol) => symbol.slice(this.prefix.length))
      .filter((name) => !name.startsWith('_Z') && name !== '__emutls_get_address');
  }

  /** The text with its edits. */
  render(): string {
    let from = 0;
    const pieces = this.#edits
      .toSorted((a, b) => a.start - b.start)
      .map(({ start, end, bytes }) => {
        const piece = `${this.text.slice(from, start)}.byte ${bytes.join()}\n`;
        from = end;
        return piece;
      });
    return pieces.join('') + this.text.slice(from);
  }
}
