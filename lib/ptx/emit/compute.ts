// Writes arithmetic: once for an affine result, and otherwise a vector at a time.
import { type Affine, isUniform, offsetRange } from '../affine.js';
import { type Compute, type Instruction, type Operand, type Type, widthOf } from '../ir.js';
import { type GangWriter, vectorType } from './gang-writer.js';
import { literal } from './text.js';

const LIMITS = { s32: [-(2n ** 31n), 2n ** 31n - 1n], u32: [0n, 2n ** 32n - 1n] };

/** The C++ type that an operation's code sees. */
const wholeType = (type: Type): string => `${type[0]}${widthOf(type)}`;

/** Reads a register's bits as a type. `shape` gives the name of a scalar type's vector. */
function typed(bits: string, type: Type, shape?: (scalar: string) => string): string {
  if (type === 'pred' || type === 'u32' || type === 'u64') return bits;
  const name = shape?.(wholeType(type)) ?? wholeType(type);
  const spare = widthOf(type) - Number(type.slice(1));
  if (spare > 0) return `((${name})(${bits} << ${spare}) >> ${spare})`;
  return shape || type.startsWith('s') ? `((${name})${bits})` : `as<${name}>(${bits})`;
}

function scalarBits(code: string, type: Type): string {
  if (type === 'pred') return `(${code}) ? ~0u : 0u`;
  const bits = `u${widthOf(type)}`;
  return type.startsWith('f') ? `as<${bits}, ${type}>(${code})` : `(${bits})(${code})`;
}

export function writeCompute(writer: GangWriter, instruction: Instruction, op: Compute): void {
  const { operands, results } = instruction;
  if (op.header) writer.module.headers.add(op.header);
  const value = writer.resultOf(instruction);
  if (op.result === 'pred' && op.operands.every((type) => type === 'pred')) {
    writer.assignPredicate(results[0], op.code(...operands.map((each) => writer.nameOf(each))));
  } else if (value === 'varying') {
    writeVectors(writer, instruction, op);
  } else if (op.primitive === 'extend' && value.wrap !== 0n) {
    writeWrappingExtend(writer, instruction, op, value);
  } else {
    writeScalar(writer, instruction, op, value);
  }
}

function writeScalar(
  writer: GangWriter,
  instruction: Instruction,
  op: Compute,
  value: Affine,
): void {
  const { operands, results } = instruction;
  const code = op.code(...operands.map((each, at) => typed(writer.nameOf(each), op.operands[at])));
  const base = scalarBits(code, op.result);
  if (op.result === 'pred') {
    writer.assignPredicate(results[0], base);
    return;
  }
  // At most one operand has wrapped lanes, and the result has the same ones.
  const masks = operands.flatMap((operand) => {
    const own = writer.valueOf(operand);
    return own !== 'varying' && own.wrap && value.wrap ? writer.scalarOf(operand, own).wrapped : [];
  });
  writer.assignScalar(results[0], { value, base, wrapped: masks.at(0) ?? '0' });
}

/** The lane with the least offset never counts as wrapped, so the others can only have overflowed. */
function writeWrappingExtend(
  writer: GangWriter,
  { operands, results }: Instruction,
  op: Compute,
  value: Affine,
): void {
  const [type] = op.operands;
  const [least, most] = offsetRange(value);
  const [, limit] = LIMITS[type as keyof typeof LIMITS];
  const lowest = `(s64)(${type})(${writer.nameOf(operands[0])} + ${literal(least, 32)})`;
  const table = writer.module.tableOf(value.offsets);
  const slow = `lanesAbove(${table}, ${writer.lanes}, ${limit}ll - start)`;
  const wrapped = `OFFLOAD_LIKELY(start <= ${limit - most}ll) ? 0 : ${slow}`;
  writer.write(`{ const s64 start = ${lowest} - ${least}ll;`);
  writer.assignScalar(results[0], { value, base: '(u64)start', wrapped });
  writer.write('}');
}

function writeVectors(writer: GangWriter, { operands, results }: Instruction, op: Compute): void {
  const isHalf = [op.result, ...op.operands].some((type) => widthOf(type) === 64);
  const shape = (type: string): string => vectorType(type, isHalf);
  const code = op.isVector ? op.code : laneByLane(writer, op, isHalf);
  const pieceAt = (index: number): string =>
    code(
      ...operands.map((each, at) =>
        typed(writer.piece(each, index, isHalf), op.operands[at], shape),
      ),
    );
  if (op.result !== 'pred') {
    const bits = shape(`u${widthOf(op.result)}`);
    writer.assignPieces(results[0], (index) => `(${bits})(${pieceAt(index)})`, isHalf);
    return;
  }
  const masks = writer
    .pieceIndices(isHalf)
    .map((index) => `maskOf(${pieceAt(index)}) << ${index * writer.lanesInPiece(isHalf)}`);
  writer.assignPredicate(results[0], withShortcut(writer, operands, op, masks.join(' | ')));
}

/** What each comparison gives if its left side is the lesser, the same, and the greater. */
const OUTCOMES: Partial<Record<string, boolean[]>> = {
  eq: [false, true, false],
  ne: [true, false, true],
  lt: [true, false, false],
  le: [true, true, false],
  gt: [false, false, true],
  ge: [false, true, true],
};

/** The lanes of an index are nearly always all on one side of a bound, which scalars can show. */
function withShortcut(
  writer: GangWriter,
  operands: readonly Operand[],
  op: Compute,
  mask: string,
): string {
  const [type] = op.operands;
  const values = operands.map((operand) => writer.valueOf(operand));
  const side = values.findIndex((value) => !isUniform(value));
  const [index, outcomes] = [values[side], OUTCOMES[op.primitive ?? '']];
  if (!outcomes || index === 'varying' || !isUniform(values[1 - side])) return mask;
  if (type !== 'u32' && type !== 's32') return mask;

  const [base, bound] = [side, 1 - side].map(
    (at) => `(s64)(${type})${writer.nameOf(operands[at])}`,
  );
  const [lowest, highest] = offsetRange(index).map((offset) => `${base} + ${offset}ll`);
  const [below, equal, above] = side === 0 ? outcomes : outcomes.toReversed();
  // Neither end may have overflowed.
  const isBelow = `${highest} ${equal === below ? '<=' : '<'} ${bound} && ${lowest} >= ${LIMITS[type][0]}ll`;
  const isAbove = `${lowest} ${equal === above ? '>=' : '>'} ${bound} && ${highest} <= ${LIMITS[type][1]}ll`;
  return `${isBelow} ? ${literal(BigInt(below), 1)} : ${isAbove} ? ${literal(BigInt(above), 1)} : ${mask}`;
}

/** Wraps code that takes only scalars in a function that takes vectors. */
function laneByLane(writer: GangWriter, op: Compute, isHalf: boolean): Compute['code'] {
  const isTest = op.result === 'pred';
  const result = vectorType(isTest ? 's32' : wholeType(op.result), isHalf);
  const parameters = op.operands.map((type, at) => `${vectorType(wholeType(type), isHalf)} a${at}`);
  const code = op.code(...op.operands.map((type, at) => `((${wholeType(type)})a${at}[lane])`));
  const name = writer.module.define(
    'eachLane',
    `OFFLOAD_OUTLINE ${result} NAME(${parameters.join(', ')}) {
  ${result} result{};
  for (int lane = 0; lane < ${writer.lanesInPiece(isHalf)}; lane++) result[lane] = ${isTest ? `(${code}) ? -1 : 0` : code};
  return result;
}`,
  );
  return (...operands) => `${name}(${operands.join(', ')})`;
}
