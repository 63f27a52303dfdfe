// Assembles the DWARF that PTX holds as text.
import type { Section } from './entries.js';

const SECTION = /^\s*\.section\s+(\.debug_(?:info|abbrev|str))\s*\{([^}]*)\}/gm;
const DATA = /^\s*\.b(8|16|32|64)\s+([^/\n]*)/gm;

function assemble(body: string): Uint8Array {
  const bytes: number[] = [];
  for (const [, bits, list] of body.matchAll(DATA)) {
    for (const written of list.split(',')) {
      // A label is an address, or the start of a section, and zero will do for both.
      let value = Number(written) || 0;
      for (let left = Number(bits); left > 0; left -= 8, value = Math.floor(value / 256)) {
        bytes.push(value % 256);
      }
    }
  }
  return Uint8Array.from(bytes);
}

export function sectionsInPtx(text: string): Section[] {
  return Array.from(text.matchAll(SECTION), ([, name, body]) => ({ name, bytes: assemble(body) }));
}
