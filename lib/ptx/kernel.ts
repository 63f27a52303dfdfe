// One kernel on its way through the passes. Each field says which pass fills it in.
import type { DecodedModule } from './decode.js';
import type { Block } from './ir.js';
import type { Liveness } from './liveness.js';
import type { FunctionSyntax } from './syntax/tree.js';
import type { TranslationRequest } from './translation.js';
import type { Uniformity } from './uniformity.js';

export interface Loop {
  /** These are adjacent in the kernel's order. The head is first, and the latch last. */
  readonly blocks: readonly Block[];
  readonly depth: number;
}

/** What the emitter needs to give a kernel vector code. */
export interface VectorPlan {
  /** The threads of a gang, which run together in vector lanes. They share a row of the block. */
  readonly lanes: number;
  /** Gangs are whole warps, so the code is only for blocks whose rows are whole warps. */
  readonly needsWarps: boolean;
  readonly inGang: Uniformity;
  readonly inBlock: Uniformity;
}

export class Kernel {
  /** expand-calls: the whole of the kernel, with its entry first. order-blocks sorts them. */
  blocks: Block[] = [];
  /** expand-calls: each thread's local memory. */
  localBytes = 0;
  /** place-shared */
  staticSharedBytes = 0;
  hasDynamicShared = false;
  /** order-blocks */
  loops: Loop[] = [];
  liveness: Liveness = new Map();
  /** plan-vectors: the plan, or why only the interpreter can run the kernel. */
  plan: VectorPlan | string = 'it has not been planned';

  constructor(
    readonly syntax: FunctionSyntax,
    readonly module: DecodedModule,
    readonly request: TranslationRequest,
  ) {}
}
