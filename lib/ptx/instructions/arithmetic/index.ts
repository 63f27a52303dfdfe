// The instructions whose results depend on their operands alone.
import type { Decoder, Decoders } from '../statement.js';
import { BIT_MANIPULATION } from './bits.js';
import { CARRIES, STARTS_OF_CHAINS } from './carries.js';
import { COMPARISONS } from './comparisons.js';
import { CONVERSIONS } from './conversions.js';
import { FLOAT_ARITHMETIC } from './floats.js';
import { FLOATS } from './formats.js';
import { FUNCTIONS } from './functions.js';
import { INTEGER_ARITHMETIC } from './integers.js';
import { LOGIC } from './logic.js';
import { VIDEO } from './video.js';

const FOR_FLOATS = { ...FLOAT_ARITHMETIC, ...FUNCTIONS };

/** Many opcodes serve both integers and floats. `.cc` need not come first. */
const byModifiers =
  (opcode: string): Decoder =>
  (s) => {
    const { modifiers } = s.syntax;
    if (FLOATS.some((type) => modifiers.includes(type))) FOR_FLOATS[opcode](s);
    else if (opcode in STARTS_OF_CHAINS && modifiers.includes('cc')) STARTS_OF_CHAINS[opcode](s);
    else INTEGER_ARITHMETIC[opcode](s);
  };

const SHARED = Object.keys(INTEGER_ARITHMETIC).filter((opcode) => opcode in FOR_FLOATS);

export const ARITHMETIC: Decoders = {
  ...INTEGER_ARITHMETIC,
  ...FOR_FLOATS,
  ...Object.fromEntries(SHARED.map((opcode) => [opcode, byModifiers(opcode)])),
  ...CARRIES,
  ...LOGIC,
  ...BIT_MANIPULATION,
  ...COMPARISONS,
  ...CONVERSIONS,
  ...VIDEO,
};
