// Gives each static shared variable that the kernel uses an address in the window.
import { UnsupportedPtx } from '../errors.js';
import { Layout } from '../function-builder.js';
import { RESERVED_SHARED } from '../instructions/special-registers.js';
import { constant, mapInstruction, mapTerminator, type Operand } from '../ir.js';
import type { Kernel } from '../kernel.js';
import type { Variable } from '../syntax/tree.js';

/** kStaticShared of prelude/ptx/abi.h. */
const STATIC_SHARED = 8 << 10;
const MOST_STATIC_BYTES = 48 << 10;
/** The host starts dynamic shared memory on a multiple of this. */
const DYNAMIC_ALIGNMENT = 256;
const CACHE_LINE = 64;

export function placeShared(kernel: Kernel): void {
  // The first is a GPU's, which counts towards the limits. Ours starts arrays on cache lines.
  const [packed, padded] = [new Layout<Variable>(), new Layout<Variable>()];
  const place = (operand: Operand): Operand => {
    if (operand.kind !== 'address' || operand.variable.space !== 'shared') return operand;
    const { variable } = operand;
    kernel.hasShared = true;
    if (variable.alignment > (variable.isExtern ? DYNAMIC_ALIGNMENT : STATIC_SHARED)) {
      throw new UnsupportedPtx(`shared memory that is aligned to ${variable.alignment} bytes`);
    }
    if (variable.isExtern) {
      kernel.hasDynamicShared = true;
      return operand;
    }
    if (variable !== RESERVED_SHARED) packed.slotOf(variable, variable);
    const { bytes } = variable;
    const alignment = Math.max(variable.alignment, bytes < CACHE_LINE ? 1 : CACHE_LINE);
    return constant(STATIC_SHARED + padded.slotOf(variable, { bytes, alignment }).offset);
  };
  for (const block of kernel.blocks) {
    block.instructions = block.instructions.map((each) => mapInstruction(each, place));
    block.terminator = mapTerminator(block.terminator, place);
  }
  kernel.staticSharedBytes = packed.bytes;
  if (packed.bytes > MOST_STATIC_BYTES) {
    throw new UnsupportedPtx(`${packed.bytes} bytes of static shared memory`, {
      code: 'ERR_COMPILE',
      ending: `but a GPU allows ${MOST_STATIC_BYTES}. Use less, or use extern __shared__ and sharedBytes.`,
    });
  }
}
