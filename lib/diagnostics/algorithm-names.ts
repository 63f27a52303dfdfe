// The names that gpu-offload/algorithms gives to its own clauses and memory. The program can change
// neither, so the tools do not blame it for them.

/** A `from` clause. The algorithm cannot know whether the array will be present, and stay there. */
export const ALGORITHM_OUTPUT = "an algorithm's output";

/** Each call takes this from the pool again. */
export const ALGORITHM_SCRATCH = "an algorithm's scratch memory";
