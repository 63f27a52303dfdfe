// Runs a line program of DWARF 2 to 4, which says where each instruction comes from.
import { resolve } from 'node:path';
import { Cursor } from './cursor.js';

/** Code that comes from one line. Line 0 stands for code that several lines share. */
export interface Span {
  readonly start: number;
  readonly end: number;
  /** An index into `files`. */
  readonly file: number;
  readonly line: number;
}

export interface LineProgram {
  /** Absolute paths. DWARF counts them from 1, so the first is empty. */
  readonly files: readonly string[];
  readonly spans: readonly Span[];
}

interface Header {
  readonly end: number;
  readonly instructionBytes: number;
  readonly lineBase: number;
  readonly lineRange: number;
  /** For each opcode below the first special one. */
  readonly operandCounts: readonly number[];
  readonly files: readonly string[];
}

const Opcode = {
  extended: 0,
  copy: 1,
  advancePc: 2,
  advanceLine: 3,
  setFile: 4,
  constAddPc: 8,
  fixedAdvancePc: 9,
} as const;
const Extended = { endSequence: 1, setAddress: 2 } as const;

function readHeader(cursor: Cursor, folder: string): Header {
  const end = cursor.unsigned(4) + cursor.at;
  const version = cursor.unsigned(2);
  if (version > 4) throw new RangeError(`The line program has version ${String(version)}`);
  const programAt = cursor.unsigned(4) + cursor.at;
  const instructionBytes = cursor.unsigned(1);
  cursor.skip(version === 4 ? 2 : 1);
  const lineBase = (cursor.unsigned(1) << 24) >> 24;
  const lineRange = cursor.unsigned(1);
  const length = cursor.unsigned(1) - 1;
  const operandCounts = [0, ...Array.from({ length }, () => cursor.unsigned(1))];
  const folders = [''];
  for (let name; (name = cursor.string()) !== '';) folders.push(name);
  const files = [''];
  for (let name; (name = cursor.string()) !== '';) {
    files.push(resolve(folder, folders[cursor.leb()] ?? '', name));
    cursor.leb(); // its time
    cursor.leb(); // its size
  }
  cursor.at = programAt;
  return { end, instructionBytes, lineBase, lineRange, operandCounts, files };
}

/** `folder` is the one in which the compiler ran. */
export function readLineProgram(section: Uint8Array, at: number, folder: string): LineProgram {
  const cursor = new Cursor(section, at);
  const header = readHeader(cursor, folder);
  const { instructionBytes, lineBase, lineRange, operandCounts } = header;
  const spans: Span[] = [];
  let [address, file, line] = [0, 1, 1];
  let open: Omit<Span, 'end'> | undefined;
  const addRow = (): void => {
    if (open && open.start < address) spans.push({ ...open, end: address });
    open = { start: address, file, line };
  };
  const advanceAs = (opcode: number): void => {
    address += instructionBytes * Math.floor((opcode - operandCounts.length) / lineRange);
  };
  const runExtended = (): void => {
    const next = cursor.leb() + cursor.at;
    const opcode = cursor.unsigned(1);
    if (opcode === Extended.setAddress) address = cursor.unsigned(8);
    if (opcode === Extended.endSequence) {
      addRow();
      [address, file, line, open] = [0, 1, 1, undefined];
    }
    cursor.at = next;
  };

  while (cursor.at < header.end) {
    const opcode = cursor.unsigned(1);
    if (opcode >= operandCounts.length) {
      advanceAs(opcode);
      line += lineBase + ((opcode - operandCounts.length) % lineRange);
      addRow();
    } else if (opcode === Opcode.extended) runExtended();
    else if (opcode === Opcode.copy) addRow();
    else if (opcode === Opcode.advancePc) address += instructionBytes * cursor.leb();
    else if (opcode === Opcode.advanceLine) line += cursor.leb('signed');
    else if (opcode === Opcode.setFile) file = cursor.leb();
    else if (opcode === Opcode.constAddPc) advanceAs(255);
    else if (opcode === Opcode.fixedAdvancePc) address += cursor.unsigned(2);
    else for (let count = operandCounts[opcode]; count > 0; count--) cursor.leb();
  }
  return { files: header.files, spans };
}
