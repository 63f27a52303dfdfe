// Writes loads and stores, in the cheapest way that the lanes' addresses allow.
import { type Affine, isUniform } from '../affine.js';
import type { Access, Argument, Instruction } from '../ir.js';
import { elementCount, patternOf } from '../patterns.js';
import type { GangWriter } from './gang-writer.js';
import { literal } from './text.js';

export const elementType = ({ bytes, isSigned }: Access | Argument): string =>
  `${isSigned && bytes < 4 ? 's' : 'u'}${8 * bytes}`;

export function writeAccess(writer: GangWriter, instruction: Instruction, access: Access): void {
  const writers = {
    uniform: writeUniform,
    adjacent: writeAdjacent,
    strided: writeStrided,
    scattered: writeScattered,
  };
  if (access.isVolatile) writer.write('compilerBarrier();');
  writers[patternOf(instruction, writer) ?? 'scattered'](writer, instruction, access);
  if (access.isVolatile) writer.write('compilerBarrier();');
}

/** The host's address for lane 0. */
function hostAddress(writer: GangWriter, { operands }: Instruction, access: Access): string {
  const base = writer.nameOf(operands[0]);
  const start = access.space === 'shared' ? `launch.shared + (s32)${base}` : base;
  return `${start} + ${writer.offsetOf(access)}`;
}

function writeUniform(writer: GangWriter, instruction: Instruction, access: Access): void {
  const [address, type] = [hostAddress(writer, instruction, access), elementType(access)];
  const at = (index: number): string => `at + ${index * access.bytes}`;
  writer.write(`{ const u64 at = ${address};`);
  writer.blame(instruction, 'kFirstLane');
  const value = writer.resultOf(instruction) as Affine;
  instruction.results.forEach((result, index) => {
    const base = `read<${type}>(${at(index)})`;
    writer.assignScalar(result, { value, base, wrapped: '0' });
  });
  instruction.operands.slice(1).forEach((operand, index) => {
    let stored = writer.nameOf(operand);
    if (!isUniform(writer.valueOf(operand))) {
      // The last lane wins, as it does when they store one after another.
      writer.pass([operand], 0);
      stored = `io[0].${operand.width === 64 ? 'wide' : 'narrow'}[31 - __builtin_clz(${writer.mask})]`;
    }
    writer.write(`write<${type}>(${at(index)}, ${stored});`);
  });
  writer.write('}');
}

/** If any active lane has wrapped, the vectors pass through a buffer. */
function writeAdjacent(writer: GangWriter, instruction: Instruction, access: Access): void {
  const { operands, results } = instruction;
  const address = writer.valueOf(operands[0]) as Affine;
  const [type, isWide] = [elementType(access), access.bytes === 8];
  const { wrapped } = writer.scalarOf(operands[0], address);
  const isPlain = `OFFLOAD_LIKELY(!(${wrapped} & ${writer.mask}))`;
  const detour = `copyWrapped(work, ${String(access.kind === 'store')}, ${writer.mask}, at, ${access.bytes}, ${wrapped}, ${literal(address.wrap, 64)}, io)`;
  const start = address.wrap ? 'start' : 'at';
  const pieceAt = (index: number): string => {
    const mask = writer.maskForPiece(writer.mask, index, isWide);
    return `${start} + ${index * writer.lanesInPiece(isWide) * access.bytes}, ${mask}`;
  };
  const kind = writer.isFull ? 'All' : writer.isPadded(access) ? 'Padded' : 'Some';

  writer.write(`{ const u64 at = ${hostAddress(writer, instruction, access)};`);
  writer.blame(instruction, access.bytes, 'at');
  if (access.kind === 'load') {
    if (address.wrap) writer.write(`const u64 start = ${isPlain} ? at : ${detour};`);
    writer.assignPieces(results[0], (index) => `load${kind}<${type}>(${pieceAt(index)})`);
  } else {
    if (address.wrap) writer.write(`const u64 start = ${isPlain} ? at : (u64)io;`);
    for (const index of writer.pieceIndices(isWide)) {
      writer.write(
        `store${kind}<${type}>(${pieceAt(index)}, ${writer.piece(operands[1], index)});`,
      );
    }
    if (address.wrap) writer.write(`if (!${isPlain}) ${detour};`);
  }
  writer.write('}');
}

function writeStrided(writer: GangWriter, instruction: Instruction, access: Access): void {
  const { operands, results } = instruction;
  const address = writer.valueOf(operands[0]) as Affine;
  const { wrapped } = writer.scalarOf(operands[0], address);
  const stride = Number(address.offsets[1]);
  const form = [elementType(access), elementCount(instruction), writer.lanes, stride].join(', ');
  const wrap = `${wrapped}, ${literal(address.wrap, 64)}`;
  writer.module.headers.add('strided.h');
  writer.pass(operands.slice(1), results.length);
  writer.write(`{ const u64 at = ${hostAddress(writer, instruction, access)};`);
  writer.blame(instruction, stride, 'at');
  writer.write(`${access.kind}Strided<${form}>(work, ${writer.mask}, at, ${wrap}, io); }`);
  writer.receive(results, 0, 'varying');
}

function writeScattered(writer: GangWriter, instruction: Instruction, access: Access): void {
  const { operands, results } = instruction;
  const form = [
    elementType(access),
    elementCount(instruction),
    writer.lanes,
    access.space === 'shared',
  ];
  const name = access.kind === 'load' ? 'gather' : 'scatter';
  writer.module.headers.add('scattered.h');
  writer.pass(operands, results.length);
  writer.blame(instruction, 'kScattered');
  writer.write(
    `${name}<${form.join(', ')}>(work, ${writer.mask}, ${writer.offsetOf(access)}, io);`,
  );
  writer.receive(results, operands.length, writer.resultOf(instruction));
}
