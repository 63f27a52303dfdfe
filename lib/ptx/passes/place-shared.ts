// Gives each static shared variable that the kernel uses an address in the window.
import { sourceName } from '../check/names.js';
import { UnsupportedPtx } from '../errors.js';
import { Layout } from '../function-builder.js';
import { lookUp } from '../graph.js';
import { RESERVED_SHARED } from '../instructions/special-registers.js';
import {
  constant,
  mapInstruction,
  mapTerminator,
  type NamedArray,
  type Operand,
  operandsOf,
  operandsOfTerminator,
} from '../ir.js';
import type { Kernel } from '../kernel.js';
import type { Variable } from '../syntax/tree.js';

/** kStaticShared and kCheckedStaticEnd of prelude/ptx/abi.h. */
const STATIC_SHARED = 8 << 10;
const CHECKED_STATIC_END = 148 << 10;
const MOST_STATIC_BYTES = 48 << 10;
/** The host starts dynamic shared memory on a multiple of this. */
const DYNAMIC_ALIGNMENT = 256;
const CACHE_LINE = 64;

function sharedVariableIn(operand: Operand): Variable | undefined {
  const isShared = operand.kind === 'address' && operand.variable.space === 'shared';
  return isShared ? operand.variable : undefined;
}

/** Finds the variables that the kernel uses, and lays the static ones out with no gaps. */
function layOut(kernel: Kernel): Layout<Variable> {
  // The first is a GPU's, which counts towards the limits. Ours starts arrays on cache lines.
  const [packed, padded] = [new Layout<Variable>(), new Layout<Variable>()];
  const operands = kernel.blocks.flatMap(({ instructions, terminator }) => [
    ...instructions.flatMap(operandsOf),
    ...operandsOfTerminator(terminator),
  ]);
  for (const variable of new Set(operands.flatMap((each) => sharedVariableIn(each) ?? []))) {
    kernel.hasShared = true;
    if (variable.alignment > (variable.isExtern ? DYNAMIC_ALIGNMENT : STATIC_SHARED)) {
      throw new UnsupportedPtx(`shared memory that is aligned to ${variable.alignment} bytes`);
    }
    if (variable.isExtern) {
      kernel.hasDynamicShared = true;
      continue;
    }
    if (variable === RESERVED_SHARED) kernel.hasReservedShared = true;
    else packed.slotOf(variable, variable);
    const { bytes } = variable;
    const alignment = Math.max(variable.alignment, bytes < CACHE_LINE ? 1 : CACHE_LINE);
    padded.slotOf(variable, { bytes, alignment });
  }
  kernel.staticSharedBytes = packed.bytes;
  if (packed.bytes > MOST_STATIC_BYTES) {
    throw new UnsupportedPtx(`${packed.bytes} bytes of static shared memory`, {
      code: 'ERR_COMPILE',
      ending: `but a GPU allows ${MOST_STATIC_BYTES}. Use less, or use extern __shared__ and sharedBytes.`,
    });
  }
  return padded;
}

/** Checked code shares out the spare room, so that an overrun misses the next variable. */
function widestGap({ slots, bytes, alignment }: Layout<Variable>): number {
  const unit = Math.max(alignment, CACHE_LINE);
  const spare = Math.max(CHECKED_STATIC_END - STATIC_SHARED - bytes, 0);
  return Math.floor(spare / (slots.size + 1) / unit) * unit;
}

export function placeShared(kernel: Kernel): void {
  const layout = layOut(kernel);
  const { isChecked } = kernel.request;
  const gap = isChecked ? widestGap(layout) : 0;
  const arrays = new Map<Variable, NamedArray>();
  for (const [variable, { offset, bytes }] of layout.slots) {
    // prelude/ptx/checks.h knows the reserved memory by its address.
    const isReserved = isChecked && variable === RESERVED_SHARED;
    const address = STATIC_SHARED + (isReserved ? -bytes : offset + gap * (arrays.size + 1));
    arrays.set(variable, { name: sourceName(variable.name), offset: address, bytes });
  }
  kernel.sharedArrays = [...arrays.values()].sort((a, b) => a.offset - b.offset);

  const place = (operand: Operand): Operand => {
    const variable = sharedVariableIn(operand);
    return variable && !variable.isExtern ? constant(lookUp(arrays, variable).offset) : operand;
  };
  for (const block of kernel.blocks) {
    block.instructions = block.instructions.map((each) => mapInstruction(each, place));
    block.terminator = mapTerminator(block.terminator, place);
  }
}
