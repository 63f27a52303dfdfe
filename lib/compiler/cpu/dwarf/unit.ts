// Reads a module's own compilation unit of DWARF 4, for its lines and the calls that were inlined.
import type { ElfSection } from '../../../images/elf.js';
import { Cursor } from './cursor.js';
import { type LineProgram, readLineProgram, type Span } from './line-program.js';

export interface Unit extends LineProgram {
  /** The code of each inlined call, with the place of the call. Outer calls come first. */
  readonly calls: readonly Span[];
}

type Entry = Map<number, number | string>;

interface Abbreviation {
  readonly tag: number;
  readonly fields: readonly (readonly [attribute: number, form: number])[];
}

const INLINED_SUBROUTINE = 0x1d;
const Attribute = {
  lineProgram: 0x10,
  lowPc: 0x11,
  highPc: 0x12,
  folder: 0x1b,
  ranges: 0x55,
  callFile: 0x58,
  callLine: 0x59,
} as const;
const Form = { string: 0x08, stringOffset: 0x0e, present: 0x19 } as const;

const bySize = (forms: Record<number, number[]>): Map<number, number> =>
  new Map(
    Object.entries(forms).flatMap(([size, each]) => each.map((form) => [form, Number(size)])),
  );
/** Size 0 stands for LEB128. For a block, it is the size of its length. */
const NUMBER_FORMS = bySize({
  0: [0x0d, 0x0f, 0x15],
  1: [0x0b, 0x0c, 0x11],
  2: [0x05, 0x12],
  4: [0x06, 0x10, 0x13, 0x17],
  8: [0x01, 0x07, 0x14, 0x20],
});
const BLOCK_FORMS = bySize({ 0: [0x09, 0x18], 1: [0x0a], 2: [0x03], 4: [0x04] });

function readAbbreviations(cursor: Cursor): Map<number, Abbreviation> {
  const found = new Map<number, Abbreviation>();
  for (let code; (code = cursor.leb()) !== 0;) {
    const tag = cursor.leb();
    cursor.skip(1); // whether it has children
    const fields: [number, number][] = [];
    for (let field: [number, number]; (field = [cursor.leb(), cursor.leb()])[0] !== 0;) {
      fields.push(field);
    }
    found.set(code, { tag, fields });
  }
  return found;
}

function readValue(cursor: Cursor, form: number, strings: Uint8Array): number | string {
  if (form === Form.present) return 1;
  if (form === Form.string) return cursor.string();
  if (form === Form.stringOffset) return new Cursor(strings, cursor.unsigned(4)).string();
  const size = NUMBER_FORMS.get(form) ?? BLOCK_FORMS.get(form);
  if (size === undefined) throw new RangeError(`DWARF 4 has no form ${String(form)}`);
  const value = size === 0 ? cursor.leb() : cursor.unsigned(size);
  if (BLOCK_FORMS.has(form)) cursor.skip(value);
  return value;
}

const numberIn = (entry: Entry, attribute: number): number => Number(entry.get(attribute) ?? 0);

function* rangesOf(entry: Entry, unit: Entry, section: Uint8Array): Generator<[number, number]> {
  if (!entry.has(Attribute.ranges)) {
    const start = numberIn(entry, Attribute.lowPc);
    yield [start, start + numberIn(entry, Attribute.highPc)];
    return;
  }
  const cursor = new Cursor(section, numberIn(entry, Attribute.ranges));
  for (let base = numberIn(unit, Attribute.lowPc); ;) {
    const [start, end] = [cursor.unsigned(8), cursor.unsigned(8)];
    if (start === 0 && end === 0) return;
    if (start > Number.MAX_SAFE_INTEGER) base = end;
    else yield [base + start, base + end];
  }
}

/** The module's unit is the first, before any of libgcc's. Throws a RangeError if it is unreadable. */
export function readUnit(sections: readonly ElfSection[]): Unit {
  const [info, abbrev, strings, ranges, lines] = ['info', 'abbrev', 'str', 'ranges', 'line'].map(
    (part) => sections.find(({ name }) => name === `.debug_${part}`)?.bytes ?? new Uint8Array(),
  );
  const cursor = new Cursor(info);
  const end = cursor.unsigned(4) + cursor.at;
  if (cursor.unsigned(2) !== 4) throw new RangeError('The unit is not of DWARF 4');
  const abbreviations = readAbbreviations(new Cursor(abbrev, cursor.unsigned(4)));
  cursor.skip(1); // the size of an address

  let unit: Entry | undefined;
  const calls: Span[] = [];
  while (cursor.at < end) {
    // Code 0 ends a list of children.
    const { tag, fields } = abbreviations.get(cursor.leb()) ?? { tag: 0, fields: [] };
    const entry: Entry = new Map();
    for (const [attribute, form] of fields) entry.set(attribute, readValue(cursor, form, strings));
    unit ??= entry;
    if (tag !== INLINED_SUBROUTINE) continue;
    const [file, line] = [numberIn(entry, Attribute.callFile), numberIn(entry, Attribute.callLine)];
    for (const [start, end] of rangesOf(entry, unit, ranges))
      calls.push({ start, end, file, line });
  }
  const folder = String(unit?.get(Attribute.folder) ?? '/');
  const at = Number(unit?.get(Attribute.lineProgram));
  return { ...readLineProgram(lines, at, folder), calls };
}
