// The functions that NVIDIA's compilers leave for the driver to define.
import type { Routine, Width } from '../../ir.js';
import { routinesOf } from './routine.js';

export interface LibraryFunction {
  readonly routine: Routine;
  readonly parameters: Width[];
  readonly results: Width[];
}

const routine = routinesOf('library');

// It has no prototype, since any name in the PTX may be looked up here.
export const LIBRARY: Partial<Record<string, LibraryFunction>> = Object.assign(
  Object.create(null) as object,
  {
    vprintf: { routine: routine('print'), parameters: [64, 64], results: [32] },
    malloc: { routine: routine('allocate'), parameters: [64], results: [64] },
    __cuda_syscall_aligned_malloc: {
      routine: routine('allocateAligned'),
      parameters: [64, 64],
      results: [64],
    },
    free: { routine: routine('release'), parameters: [64], results: [] },
    __assertfail: {
      routine: routine('failAssertion'),
      parameters: [64, 64, 32, 64, 64],
      results: [],
    },
  } satisfies Record<string, LibraryFunction>,
);
