// Writes shuffles, and checks the members of a collective.
import { isUniform, knownValue } from '../affine.js';
import type { Instruction, Operand, Shuffle } from '../ir.js';
import type { GangWriter } from './gang-writer.js';
import { literal, range } from './text.js';

const WARP = 32;

/** Gives the lane to read, or undefined if that is out of range. prelude/ptx/warp.h does the same. */
function sourceOf(mode: Shuffle['mode'], lane: number, b: number, c: number): number | undefined {
  const segment = (c >> 8) & 31;
  const bound = (lane & segment) | (c & 31 & ~segment);
  const sources = { up: lane - b, down: lane + b, bfly: lane ^ b };
  const source = mode === 'idx' ? (lane & segment) | (b & ~segment) : sources[mode];
  return (mode === 'up' ? source >= bound : source <= bound) ? source : undefined;
}

export function writeShuffle(
  writer: GangWriter,
  instruction: Instruction,
  { mode }: Shuffle,
): void {
  const { operands, results } = instruction;
  const [b, c] = operands.slice(1).map((operand) => knownValue(writer.valueOf(operand), 32));
  const value = writer.resultOf(instruction);
  if (b !== undefined && c !== undefined && value === 'varying') {
    const sources = range(WARP).map((lane) => sourceOf(mode, lane, Number(b & 31n), Number(c)));
    if (writePermutation(writer, instruction, sources)) return;
  }
  writer.module.headers.add('warp.h');
  writer.pass(operands, results.length);
  writer.write(`shuffle<Shuffle::${mode}>(${writer.mask}, io, io + ${operands.length});`);
  writer.receive(results, operands.length, value);
}

/** A pattern that is known is one permutation for each vector, if that reads at most two others. */
function writePermutation(
  writer: GangWriter,
  { operands, results }: Instruction,
  sources: readonly (number | undefined)[],
): boolean {
  const width = writer.vectorLanes;
  // A lane that is not here gives zero.
  const part = (index: number): string => {
    const piece = writer.piece(operands[0], index);
    return writer.isFull
      ? piece
      : `select(${writer.maskForPiece('m', index, false)}, ${piece}, vu32{})`;
  };
  const pieces = writer.pieceIndices(false).flatMap((index) => {
    const lanes = range(width).map((at) => sources[index * width + at] ?? index * width + at);
    const parts = [...new Set(lanes.map((lane) => Math.floor(lane / width)))];
    const picks = lanes.map(
      (lane) => parts.indexOf(Math.floor(lane / width)) * width + (lane % width),
    );
    const [first, second = first] = parts.map(part);
    return parts.length > 2 ? [] : `permute<${picks.join(', ')}>(${first}, ${second})`;
  });
  if (pieces.length * width < WARP) return false;
  const inRange = sources.reduce(
    (mask, each, lane) => (each === undefined ? mask : mask | (1n << BigInt(lane))),
    0n,
  );
  writer.assignPieces(results[0], (index) => pieces[index]);
  writer.assignPredicate(results[1], literal(inRange, 32));
  return true;
}

/** Faults if a lane is not among the members that it names. */
export function checkMembers(writer: GangWriter, instruction: Instruction, members: Operand): void {
  const value = writer.valueOf(members);
  if (knownValue(value, 32) === 0xffffffffn) return;
  writer.module.headers.add('warp.h');
  writer.blame(instruction, 'kFirstLane');
  if (isUniform(value)) {
    writer.write(`checkMembers(work, ${writer.mask}, ${writer.nameOf(members)});`);
  } else {
    writer.pass([members], 0);
    writer.write(`checkMembers(work, ${writer.mask}, io->narrow);`);
  }
}
