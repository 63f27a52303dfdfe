// The instructions whose results depend on their operands alone.
import type { Decoder, Decoders } from '../statement.js';
import { BIT_MANIPULATION } from './bits.js';
import { COMPARISONS } from './comparisons.js';
import { CONVERSIONS } from './conversions.js';
import { FLOAT_ARITHMETIC } from './floats.js';
import { FLOATS } from './formats.js';
import { INTEGER_ARITHMETIC } from './integers.js';
import { LOGIC } from './logic.js';

/** Many opcodes serve both integers and floats. */
const byType =
  (opcode: string): Decoder =>
  (s) => {
    const isFloat = FLOATS.some((type) => s.syntax.modifiers.includes(type));
    (isFloat ? FLOAT_ARITHMETIC : INTEGER_ARITHMETIC)[opcode](s);
  };

const SHARED = Object.keys(INTEGER_ARITHMETIC).filter((opcode) => opcode in FLOAT_ARITHMETIC);

export const ARITHMETIC: Decoders = {
  ...INTEGER_ARITHMETIC,
  ...FLOAT_ARITHMETIC,
  ...Object.fromEntries(SHARED.map((opcode) => [opcode, byType(opcode)])),
  ...LOGIC,
  ...BIT_MANIPULATION,
  ...COMPARISONS,
  ...CONVERSIONS,
};
