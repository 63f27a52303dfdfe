// The entry `gpu-offload/algorithms`.
// First, as it refuses a system that it cannot run on, and starts the checker if that is asked for.
import '../index.js';

export { map } from './map.js';
export { random } from './random.js';
export { reduce } from './reduce.js';
export { reduceByKey } from './reduce-by-key.js';
export { scan } from './scan.js';
export { select } from './select.js';
export { sort } from './sort.js';
export { topK } from './top-k.js';
export type { Data, On, Operator } from './types.js';
