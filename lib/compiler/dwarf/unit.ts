// Reads a module's own compilation unit of DWARF 4, for its lines and the calls that were inlined.
import type { ElfSection } from '../../images/elf.js';
import { Cursor } from './cursor.js';
import { debugSection, entriesIn, type Entry } from './entries.js';
import { type LineProgram, readLineProgram, type Span } from './line-program.js';

export interface Unit extends LineProgram {
  /** The code of each inlined call, with the place of the call. Outer calls come first. */
  readonly calls: readonly Span[];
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

const numberIn = (entry: Entry, attribute: number): number =>
  Number(entry.attributes.get(attribute) ?? 0);

function* rangesOf(entry: Entry, unit: Entry, section: Uint8Array): Generator<[number, number]> {
  if (!entry.attributes.has(Attribute.ranges)) {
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

/** Throws a RangeError if the unit is unreadable. */
export function readUnit(sections: readonly ElfSection[]): Unit {
  const ranges = debugSection(sections, 'ranges');
  let unit: Entry | undefined;
  const calls: Span[] = [];
  for (const entry of entriesIn(sections)) {
    unit ??= entry;
    if (entry.tag !== INLINED_SUBROUTINE) continue;
    const [file, line] = [numberIn(entry, Attribute.callFile), numberIn(entry, Attribute.callLine)];
    for (const [start, end] of rangesOf(entry, unit, ranges))
      calls.push({ start, end, file, line });
  }
  const folder = String(unit?.attributes.get(Attribute.folder) ?? '/');
  const at = Number(unit?.attributes.get(Attribute.lineProgram));
  return { ...readLineProgram(debugSection(sections, 'line'), at, folder), calls };
}
