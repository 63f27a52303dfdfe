// The two ways in which PTX can be refused.

/** The text is not PTX. This fails the whole module, as ERR_INVALID_IMAGE. */
export class InvalidPtx extends Error {
  readonly line: number;

  /** `problem` completes "… is damaged at line 7: ", and has no full stop. */
  constructor(line: number, problem: string) {
    super(problem);
    this.line = line;
  }
}

/**
 * The CPU device lacks something. This fails only the kernels that reach it, as ERR_UNSUPPORTED.
 * The message completes "Kernel sum uses …".
 */
export class UnsupportedPtx extends Error {
  constructor(
    what: string,
    /** This is for a kernel that a GPU would refuse too. */
    readonly refusal = {
      code: 'ERR_UNSUPPORTED',
      ending:
        'which the CPU device cannot run. ' +
        'Run it on a GPU, or give it another way under #ifdef __OFFLOAD_CPU__.',
    },
  ) {
    super(what);
  }
}
