/**
 * The name of each `from` clause that gpu-offload/algorithms makes. It cannot know whether the array
 * will be present, so the checker must not blame the program if nothing is copied back.
 */
export const ALGORITHM_OUTPUT = "an algorithm's output";
