// The initial values of global and constant variables.
import { readConstant, readInteger, readOffset } from './expressions.js';
import { quote, type Tokens } from './lexer.js';
import { literalOf, singleBits } from './literals.js';
import type { Scope } from './scope.js';
import type { Relocation } from './tree.js';

/** A scalar type, such as `.u32`. */
export interface ScalarType {
  readonly name: string;
  readonly bits: 1 | 8 | 16 | 32 | 64 | 128;
}

const BYTE_MASKS = Array.from({ length: 8 }, (_, byte) => 0xffn << BigInt(8 * byte));

export class Initializer {
  readonly relocations: Relocation[] = [];
  readonly #tokens: Tokens;
  readonly #scope: Scope;
  readonly #type: ScalarType;
  #bytes = new Uint8Array(16);
  #length = 0;
  #hasShortRow = false;

  constructor(tokens: Tokens, scope: Scope, type: ScalarType) {
    this.#tokens = tokens;
    this.#scope = scope;
    this.#type = type;
  }

  get bytes(): Uint8Array {
    return this.#bytes.slice(0, this.#length);
  }

  /**
   * Reads a value with these extents, of which the first is zero if it is unknown.
   * Gives the number of items in the outermost braces.
   */
  read(extents: readonly number[], depth = 0): number {
    const tokens = this.#tokens;
    if (depth === extents.length) {
      this.#readScalar();
      return 1;
    }
    const extent = extents[depth] || Infinity;
    let count = 0;
    tokens.enclosed('{', '}', () => {
      if (++count > extent) throw tokens.invalid('an initializer is too long for its variable');
      // The manual pads such a row with zeros, but NVIDIA's assembler moves the later rows up.
      if (this.#hasShortRow) throw tokens.invalid('only the last row of an array may be short');
      this.read(extents, depth + 1);
    });
    this.#hasShortRow ||= count < extent;
    return count;
  }

  #readScalar(): void {
    const tokens = this.#tokens;
    const { name, bits } = this.#type;
    if (name.startsWith('.f16')) throw this.#mismatch();
    if (tokens.seesKind('name')) {
      if (bits !== 32 && bits !== 64) throw this.#mismatch();
      this.#readAddress(bits / 8, 0);
    } else if (tokens.seesKind('number') && tokens.following.text === '(') {
      this.#readMasked();
    } else {
      const value = readConstant(tokens);
      if (value.kind === 'integer') this.#appendInteger(value.value);
      else if (name === '.f32' || name === '.b32') this.#append(singleBits(value));
      else if (/^\.[fb]64/.test(name) && value.width === 64) this.#append(value.bits);
      else throw this.#mismatch();
    }
  }

  /** `0xFF00(value)` is the second byte of the value. */
  #readMasked(): void {
    const tokens = this.#tokens;
    const mask = literalOf(tokens.take());
    const byte = mask.kind === 'integer' ? BYTE_MASKS.indexOf(mask.value) : -1;
    if (byte < 0) throw tokens.invalid('a mask must select one whole byte');
    tokens.expect('(');
    if (tokens.seesKind('name')) this.#readAddress(1, 8 * byte);
    else this.#appendInteger((readInteger(tokens) >> BigInt(8 * byte)) & 0xffn);
    tokens.expect(')');
  }

  #readAddress(bytes: number, shift: number): void {
    const tokens = this.#tokens;
    // On the CPU, these spaces' own addresses are the generic ones.
    const isGeneric = tokens.following.text === '(' && tokens.accept('generic');
    if (isGeneric) tokens.expect('(');
    const name = tokens.expectKind('name', 'a variable');
    const target = this.#scope.resolve(name);
    const isStatic = target.kind === 'variable' && ['global', 'const'].includes(target.space);
    if (!isStatic && target.kind !== 'function') {
      throw tokens.invalid(`${quote(name.text)} has no address that an initializer can hold`);
    }
    if (isGeneric) tokens.expect(')');
    const addend = readOffset(tokens);
    this.relocations.push({ offset: this.#length, bytes, shift, target, addend });
    this.#appendInteger(0n);
  }

  #appendInteger(value: bigint): void {
    if (this.#type.name.startsWith('.f')) throw this.#mismatch();
    this.#append(BigInt.asUintN(64, value));
  }

  #append(value: bigint): void {
    if (this.#length === this.#bytes.length) {
      const larger = new Uint8Array(2 * this.#length);
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    for (let shift = 0; shift < this.#type.bits; shift += 8) {
      this.#bytes[this.#length++] = Number((value >> BigInt(shift)) & 0xffn);
    }
  }

  #mismatch(): Error {
    return this.#tokens.invalid(`an initial value does not suit the type ${this.#type.name}`);
  }
}
