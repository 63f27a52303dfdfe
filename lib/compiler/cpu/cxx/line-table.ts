// Makes the table from which the addon names the line of an instruction. It follows the ELF file in
// the image, where the loader ignores it. native/cpu/line-table.cc reads it.
import { basename, resolve } from 'node:path';
import type { ElfSection } from '../../../images/elf.js';
import type { Span } from '../../dwarf/line-program.js';
import { readUnit, type Unit } from '../../dwarf/unit.js';
import { PRELUDE_FOLDER } from './prelude.js';

/** These follow the user's flags, since only this form of DWARF is read. */
export const DWARF_OPTIONS = ['-gdwarf-4', '-gz=none'];
/** After a fault, the addon unwinds the stack as far as a line of the user's. */
export const LINE_OPTIONS = [...DWARF_OPTIONS, '-fasynchronous-unwind-tables', '-DOFFLOAD_LINES'];

const MAGIC = 'OFFLINES';
const SYSTEM_HEADER = /(?<=^# \d+ ").*(?=" 1 3)/gm;
/** translate.ts adds code under these names, and under that of the file that is compiled. */
const GENERATED = /^<(?:kernel|variable) .*>$/;

interface Place {
  readonly text: string;
  readonly isUsers: boolean;
}

/** Returns the places, and for each byte of code the index of its place. */
function placeEachByte(unit: Unit, isUsers: readonly boolean[]): [Place[], Uint32Array] {
  const places: Place[] = [{ text: '', isUsers: false }];
  const known = new Map<string, number>();
  const code = new Uint32Array(unit.spans.reduce((most, { end }) => Math.max(most, end), 0) + 1);
  const paint = ({ start, end, file, line }: Span): void => {
    const key = `${String(file)}:${String(line)}`;
    if (!known.has(key)) {
      known.set(key, places.length);
      places.push({
        text: `${basename(unit.files[file] ?? '')}:${String(line)}`,
        isUsers: isUsers[file],
      });
    }
    code.fill(known.get(key) ?? 0, start, Math.min(end, code.length - 1));
  };
  // A line of the user's covers the inlined call that it is part of, which covers the calls outside
  // it. Any other line shows only where the user has none.
  const spans = unit.spans.filter(({ line }) => line > 0);
  spans.filter(({ file }) => !isUsers[file]).forEach(paint);
  unit.calls.filter(({ file, line }) => isUsers[file] && line > 0).forEach(paint);
  spans.filter(({ file }) => isUsers[file]).forEach(paint);
  return [places, code];
}

/**
 * A row is two words: where its code starts, and twice the offset of its text, plus 1 if that line
 * is the user's. The texts follow the rows. Then come the number of rows, the size of the texts, and
 * MAGIC.
 */
function encode(places: readonly Place[], code: Uint32Array): Buffer[] {
  const texts = places.map(({ text }) => Buffer.from(`${text}\0`));
  let textBytes = 0;
  const words = places.map(({ isUsers }, index) => {
    const word = 2 * textBytes + Number(isUsers);
    textBytes += texts[index].length;
    return word;
  });
  const rows: number[] = [];
  code.forEach((place, at) => {
    if (place !== code[at - 1]) rows.push(at, words[place]);
  });
  const pack = (values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);
  return [pack(rows), ...texts, pack([rows.length / 2, textBytes]), Buffer.from(MAGIC)];
}

/** `text` is what was compiled, from a file in `folder`. */
export function withLineTable(
  bytes: Uint8Array,
  sections: readonly ElfSection[],
  { text, folder }: { text: string; folder: string },
): Uint8Array {
  let unit: Unit;
  try {
    unit = readUnit(sections);
  } catch (error) {
    // The user's flags, such as -gsplit-dwarf, have changed the DWARF. The code still runs.
    if (error instanceof RangeError) return bytes;
    throw error;
  }
  const system = new Set(text.match(SYSTEM_HEADER)?.map((path) => resolve(path)));
  const isUsers = unit.files.map((path) => {
    const isOurs = [PRELUDE_FOLDER, folder].some((each) => path.startsWith(`${each}/`));
    return path !== '' && !isOurs && !system.has(path) && !GENERATED.test(basename(path));
  });
  return Buffer.concat([bytes, ...encode(...placeEachByte(unit, isUsers))]);
}
