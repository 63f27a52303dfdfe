// Finds overruns by CPU kernels whose code is not checked. An array is followed by padding up to the
// next multiple of 256 bytes, and then by addresses that fault. The checker fills the padding
// before each kernel, and reads it back afterwards.
import type { CommandWriter } from '../commands/writer.js';
import { labelOfArgument } from '../diagnostics/labels.js';
import { poisonWordOf } from '../memory/block.js';
import { Flag, Opcode, WORDS_PER_COMMAND } from '../native/layouts/commands.js';
import { CPU_ALIGNMENT, FENCE_BYTES } from '../native/layouts/cpu-memory.js';
import { nativeMemory } from '../native/memory.js';
import { nativeQueues } from '../native/queues.js';
import { heap } from '../shared/heap.js';
import { HOOK_WORDS } from '../tools/tools.js';
import type { KernelArray, Operation } from '../types.js';
import { reportMistake } from './mistakes.js';

const MOST_GUARDED = Math.floor(HOOK_WORDS / (2 * WORDS_PER_COMMAND));
/** A float made of this byte is tiny, so a kernel that adds to it changes it. */
const FILLER = 0xa5;

interface Guard {
  readonly array: KernelArray;
  readonly end: number;
  readonly padding: Uint8Array;
}

export class Guards {
  /** Queued downloads write to the guards, so they are kept until their kernel is done. */
  readonly #byKernel = new Map<Operation, Guard[]>();

  beforeKernel(kernel: Operation, writer: CommandWriter): void {
    if (kernel.device.kind !== 'cpu') return;
    const guards: Guard[] = [];
    for (const array of kernel.arrays ?? []) {
      const end = Number(array.endAddress ?? 0);
      if (end === 0 || guards.length === MOST_GUARDED) continue;
      if (guards.some((guard) => guard.end === end)) continue;
      const bytes = (CPU_ALIGNMENT - (end % CPU_ALIGNMENT)) % CPU_ALIGNMENT;
      guards.push({ array, end, padding: new Uint8Array(bytes).fill(FILLER) });
      if (bytes !== 0) writer.fill(Flag.None, 0, end, bytes, FILLER, 1);
    }
    this.#byKernel.set(kernel, guards);
  }

  afterKernel(kernel: Operation, writer: CommandWriter): void {
    for (const { end, padding } of this.#byKernel.get(kernel) ?? []) {
      const bytes = padding.length;
      if (bytes === 0) continue;
      const host = nativeMemory.addressOf(padding);
      writer.transfer(Opcode.Download, 0, { device: end, host, bytes, rows: 1, pitch: bytes });
    }
  }

  /** Reports any overrun. The kernel and the downloads of its padding must be done. */
  inspect(kernel: Operation): void {
    const guards = this.#byKernel.get(kernel) ?? [];
    this.#byKernel.delete(kernel);
    const fault = faultAddressOf(kernel);
    for (const { array, end, padding } of guards) {
      const written = padding.findIndex((byte) => byte !== FILLER);
      const intoFence = fault - end - padding.length;
      if (written !== -1) reportOverrun(kernel, array, 'wrote', written);
      else if (intoFence >= 0 && intoFence < FENCE_BYTES) {
        reportOverrun(kernel, array, 'faulted', fault - end);
      }
    }
  }
}

/**
 * Returns the address at which the kernel faulted, or NaN. The address is in the failure's message,
 * which is found through the poison word of an array that the kernel was to write.
 */
function faultAddressOf({ arrays = [] }: Operation): number {
  const failure = arrays.map(({ memoryId }) => heap.words[poisonWordOf(memoryId)]).find(Boolean);
  if (failure === undefined) return NaN;
  const { message } = nativeQueues.describeFailure(failure);
  return Number(/invalid address (0x[\da-f]+)/.exec(message)?.[1]);
}

function reportOverrun(
  kernel: Operation,
  argument: KernelArray,
  what: string,
  offset: number,
): void {
  const array = labelOfArgument(kernel, argument);
  reportMistake({
    kind: 'overrun',
    array,
    problem: `${kernel.name ?? ''} ${what} past the end of ${array}, from byte ${offset} after it.`,
    fix: 'Compare each index with the length: threads round up to whole blocks, and the extra ones run.',
    calls: [{ role: 'launched', site: kernel.site }],
  });
}
