// Writes any instruction, for vector code and for the interpreter's handlers alike.
import { UNIFORM } from '../affine.js';
import type { Instruction } from '../ir.js';
import { writeAccess } from './access.js';
import { writeCheck } from './checks.js';
import { writeCompute } from './compute.js';
import type { GangWriter } from './gang-writer.js';
import { writeShuffle } from './warp.js';

/** A collective's members have all arrived. The caller deals with reads of the arguments. */
export function writeInstruction(writer: GangWriter, instruction: Instruction): void {
  const { operation, operands, results } = instruction;
  switch (operation.kind) {
    case 'compute':
      writeCompute(writer, instruction, operation);
      return;
    case 'load':
    case 'store':
      writeAccess(writer, instruction, operation);
      return;
    case 'check':
      writeCheck(writer, instruction, operation);
      return;
    case 'shuffle':
      writeShuffle(writer, instruction, operation);
      return;
    case 'ballot': {
      const base = `${writer.nameOf(operands[0])} & ${writer.mask}`;
      writer.assignScalar(results[0], { value: UNIFORM, base, wrapped: '0' });
      return;
    }
    case 'routine':
      writer.module.headers.add(operation.header);
      writer.pass(operands, results.length);
      writer.blame(instruction, 'kFirstLane');
      writer.write(`${operation.name}(work, ${writer.mask}, io, io + ${operands.length});`);
      writer.receive(results, operands.length, writer.resultOf(instruction));
      return;
    case 'meet':
      return;
    default:
      throw new Error(`A pass should have removed the ${operation.kind}.`);
  }
}
