// Finds the decoder of each instruction.
import type { FunctionBuilder } from '../function-builder.js';
import type { InstructionSyntax } from '../syntax/tree.js';
import { ARITHMETIC } from './arithmetic/index.js';
import { CALLS } from './calls.js';
import { CONTROL } from './control.js';
import { MEMORY } from './memory.js';
import { MOVES } from './moves.js';
import { ROUTINES } from './routines/index.js';
import { type Decoder, Statement } from './statement.js';
import { WARP } from './warp.js';

const DECODERS = new Map<string, Decoder>(
  [ARITHMETIC, MOVES, MEMORY, CONTROL, CALLS, WARP, ROUTINES].flatMap((table) =>
    Object.entries(table),
  ),
);

/** Users know these instructions by the feature that they belong to. */
const FEATURES: readonly [RegExp, string][] = [
  [/^(?:tex|tld4|txq|istypep)\./, 'a texture'],
  [/^(?:suld|sust|sured|suq)\./, 'a surface'],
  [/^(?:mapa|getctarank|barrier\.cluster|clusterlaunchcontrol)\./, 'clusters'],
  [/^(?:ld|st|cvta|isspacep)\..*::cluster|\.multicast::cluster/, 'clusters'],
];

/** No key has more words than this. */
const LONGEST_KEY = 6;

/** Adds the instruction to the builder, without its guard. Throws InvalidPtx or UnsupportedPtx. */
export function decodeInstruction(syntax: InstructionSyntax, builder: FunctionBuilder): void {
  const words = [syntax.opcode, ...syntax.modifiers];
  const keyOf = (length: number): string => words.slice(0, length).join('.');
  let length = Math.min(words.length, LONGEST_KEY);
  while (length > 1 && !DECODERS.has(keyOf(length))) length--;

  const statement = new Statement(syntax, words.slice(length), builder);
  const feature = FEATURES.find(([pattern]) => pattern.test(statement.spelling))?.[1];
  if (feature) throw statement.unsupported(`${feature} (${statement.spelling})`);
  const decode = DECODERS.get(keyOf(length));
  if (decode === undefined) throw statement.unsupported();
  decode(statement);
  statement.finish();
}
