// Reads the entries of .debug_info, in DWARF 2 to 4.
import type { ElfSection } from '../../images/elf.js';
import { Cursor } from './cursor.js';

export type Section = Pick<ElfSection, 'name' | 'bytes'>;

export interface Entry {
  /** Its offset in its unit, by which other entries refer to it. */
  readonly id: number;
  readonly tag: number;
  /** The unit's own entry is at depth 0. */
  readonly depth: number;
  /** A block gives only its length. */
  readonly attributes: ReadonlyMap<number, number | string>;
}

interface Abbreviation {
  readonly tag: number;
  readonly hasChildren: boolean;
  readonly fields: readonly (readonly [attribute: number, form: number])[];
}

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

/** The bytes of .debug_`part`, which are empty if there is no such section. */
export const debugSection = (sections: readonly Section[], part: string): Uint8Array =>
  sections.find(({ name }) => name === `.debug_${part}`)?.bytes ?? new Uint8Array();

function readAbbreviations(cursor: Cursor): Map<number, Abbreviation> {
  const found = new Map<number, Abbreviation>();
  for (let code; (code = cursor.leb()) !== 0;) {
    const tag = cursor.leb();
    const hasChildren = cursor.unsigned(1) !== 0;
    const fields: [number, number][] = [];
    for (let field: [number, number]; (field = [cursor.leb(), cursor.leb()])[0] !== 0;) {
      fields.push(field);
    }
    found.set(code, { tag, hasChildren, fields });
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

/**
 * Lists the entries of a module's own unit, which is the first, before any of libgcc's. Throws a
 * RangeError if it is unreadable.
 */
export function* entriesIn(sections: readonly Section[]): Generator<Entry> {
  const strings = debugSection(sections, 'str');
  const cursor = new Cursor(debugSection(sections, 'info'));
  const end = cursor.unsigned(4) + cursor.at;
  if (cursor.unsigned(2) > 4) throw new RangeError('The unit is newer than DWARF 4');
  const table = new Cursor(debugSection(sections, 'abbrev'), cursor.unsigned(4));
  const abbreviations = readAbbreviations(table);
  cursor.skip(1); // the size of an address

  for (let depth = 0; cursor.at < end;) {
    const id = cursor.at;
    const code = cursor.leb();
    // Code 0 ends a list of children.
    if (code === 0) {
      depth--;
      continue;
    }
    const abbreviation = abbreviations.get(code);
    if (abbreviation === undefined) throw new RangeError('An entry has no abbreviation');
    const attributes = new Map<number, number | string>();
    for (const [attribute, form] of abbreviation.fields) {
      attributes.set(attribute, readValue(cursor, form, strings));
    }
    yield { id, tag: abbreviation.tag, depth, attributes };
    if (abbreviation.hasChildren) depth++;
  }
}
