// A fatbin is a header, then entries: each a header of its own and a cubin or PTX.
import { ImageBytes, startsWith } from './bytes.js';
import { readCubin } from './cubin.js';
import { readElf } from './elf.js';
import type { NvidiaCode } from './nvidia-code.js';
import { ptxText, readPtx } from './ptx.js';

const HEADER_SIZE = 16;
const ENTRY_HEADER_SIZE = 64;
const FORMS: Partial<Record<number, NvidiaCode['form']>> = { 1: 'PTX', 2: 'cubin' };
const Flag = { compressed: 0x1000 | 0x2000 | 0x8000, specific: 0x100000, family: 0x200000 };

export function isFatbin(bytes: Uint8Array): boolean {
  return startsWith(bytes, '\x50\xed\x55\xba');
}

/**
 * Lists the code in a fatbin that a driver can load, and checks each entry that is not compressed.
 */
export function readFatbin(bytes: Uint8Array, label: string): NvidiaCode[] {
  const whole = new ImageBytes(bytes, label);
  const headerSize = whole.u16(6);
  if (headerSize < HEADER_SIZE) throw whole.damaged('its fatbin header is too short');
  const file = new ImageBytes(whole.part('the fatbin', 0, headerSize + whole.u64(8)), label);
  const codes: NvidiaCode[] = [];
  for (let at = headerSize; at < file.bytes.length;) {
    const entryHeaderSize = file.u32(at + 4);
    if (entryHeaderSize < ENTRY_HEADER_SIZE) throw file.damaged('a fatbin entry is too short');
    const payload = file.part('a fatbin entry', at + entryHeaderSize, file.u64(at + 8));
    if (file.u32(at + 16) > payload.length) {
      throw file.damaged('a fatbin entry is shorter than its compressed code');
    }
    const form = FORMS[file.u16(at)];
    const flags = file.u32(at + 40);
    if (form !== undefined) {
      const contents = flags & Flag.compressed ? undefined : readEntry(form, payload, label);
      codes.push({
        form,
        sm: file.u32(at + 28),
        suffix: flags & Flag.specific ? 'a' : flags & Flag.family ? 'f' : '',
        manifest: contents?.manifest,
        text: contents?.text,
      });
    }
    at += entryHeaderSize + payload.length;
  }
  return codes;
}

function readEntry(form: NvidiaCode['form'], payload: Uint8Array, label: string): NvidiaCode {
  return form === 'PTX' ? readPtx(ptxText(payload), label) : readCubin(readElf(payload, label));
}
