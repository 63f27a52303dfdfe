// One kernel on its way through the passes. Each field says which pass fills it in.
import type { DecodedModule } from './decode.js';
import type { Block, NamedArray } from './ir.js';
import type { Liveness } from './liveness.js';
import type { FunctionSyntax } from './syntax/tree.js';
import type { TranslationRequest } from './translation.js';
import type { GangShape, Uniformity } from './uniformity.js';

export interface Loop {
  /** These are adjacent in the kernel's order. The head is first, and the latch last. */
  readonly blocks: readonly Block[];
  readonly depth: number;
}

/** One version of a kernel's vector code. */
export interface VectorPlan extends GangShape {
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
  hasShared = false;
  hasDynamicShared = false;
  hasReservedShared = false;
  /** place-shared: the static variables, in order of address. */
  sharedArrays: NamedArray[] = [];
  /** order-blocks */
  loops: Loop[] = [];
  liveness: Liveness = new Map();
  /** plan-vectors: a launch takes the first plan that suits its blocks, or else the interpreter. */
  plans: VectorPlan[] = [];
  /** plan-vectors: why there are those plans and no others. */
  reason = '';

  constructor(
    readonly syntax: FunctionSyntax,
    readonly module: DecodedModule,
    readonly request: TranslationRequest,
  ) {}
}
