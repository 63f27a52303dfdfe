// What tests reach of the very runtime that the package's entry uses. It is bundled beside that entry.
import { words } from '../dist/shared/heap.js';

export { storeNameOf } from '../dist/commands/device-state.js';
export {
  completedOf,
  isPending,
  nextRing,
  RING_WORDS,
  tailOf,
  wordAt,
} from '../dist/commands/ring.js';
export { runtimes } from '../dist/device/runtime.js';
export { addon } from '../dist/native/addon.js';
export { namedWords, refreshHeap } from '../dist/shared/heap.js';
export { Holders } from '../dist/shared/holders.js';
export { RangeTree } from '../dist/shared/range-tree.js';
export { Store } from '../dist/shared/store.js';
export { UndoLog } from '../dist/shared/undo-log.js';
export { Observer } from '../dist/tools/observer.js';
export { Frame } from '../dist/tools/operations.js';

export const heapWords = () => words;
