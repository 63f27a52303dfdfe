// How the addresses of a gang's lanes lie.
import { isUniform, type Value } from './affine.js';
import type { Instruction, Operand } from './ir.js';

export type Pattern = 'uniform' | 'adjacent' | 'strided' | 'scattered';

/** With more, a 32-bit address in shared memory might overflow between lanes. */
const MOST_STRIDE = 1n << 20n;

/** The number of values that each lane loads or stores. */
export const elementCount = ({ operation, operands, results }: Instruction): number =>
  operation.kind === 'load' ? results.length : operands.length - 1;

/** The bytes from each lane's address to the next one's, if they are all alike. */
export function strideOf(address: Value): bigint | undefined {
  if (address === 'varying') return undefined;
  if (isUniform(address)) return 0n;
  const stride = address.offsets.at(1) ?? 0n;
  const isEven = address.offsets.every((offset, lane) => offset === BigInt(lane) * stride);
  return isEven && stride > 0n && stride <= MOST_STRIDE ? stride : undefined;
}

/** Returns undefined for anything but a load or a store. */
export function patternOf(
  instruction: Instruction,
  values: { valueOf(operand: Operand): Value },
): Pattern | undefined {
  const { operation, operands } = instruction;
  if (operation.kind !== 'load' && operation.kind !== 'store') return undefined;
  const stride = strideOf(values.valueOf(operands[0]));
  const isSingle = elementCount(instruction) === 1;
  // Other threads must see a volatile vector whole, which only the general way ensures.
  if (stride === undefined || (operation.isVolatile && !isSingle)) return 'scattered';
  if (stride === 0n) return 'uniform';
  return isSingle && stride === BigInt(operation.bytes) ? 'adjacent' : 'strided';
}
