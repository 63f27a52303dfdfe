// Reads the fields of a DWARF section, one after another.
import { asBuffer } from '../../images/bytes.js';

/** A read past the end throws a RangeError. */
export class Cursor {
  readonly #bytes: Buffer;

  constructor(
    bytes: Uint8Array,
    public at = 0,
  ) {
    this.#bytes = asBuffer(bytes);
  }

  /** A value above 2^53 is rounded, but no address or offset is that large. */
  unsigned(size: number): number {
    if (size === 8) return this.unsigned(4) + this.unsigned(4) * 2 ** 32;
    this.at += size;
    return this.#bytes.readUIntLE(this.at - size, size);
  }

  /** LEB128 holds seven bits in each byte, the lowest first. */
  leb(sign: 'signed' | 'unsigned' = 'unsigned'): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.unsigned(1);
      value += (byte & 127) * scale;
      if (byte < 128) return sign === 'signed' && byte >= 64 ? value - scale * 128 : value;
    }
  }

  string(): string {
    const start = this.at;
    while (this.unsigned(1) !== 0);
    return this.#bytes.toString('utf8', start, this.at - 1);
  }

  skip(size: number): void {
    this.at += size;
  }
}
