// What tests reach of the very runtime that the package's entry uses. It is bundled beside that entry.
import { heap } from '../dist/shared/heap.js';

export { storeNameOf } from '../dist/commands/device-state.js';
export { completedOf, isPending, nextRing, tailOf, wordAt } from '../dist/commands/ring.js';
export { runtimes } from '../dist/device/runtime.js';
export { addon } from '../dist/native/addon.js';
export { refreshHeap } from '../dist/shared/heap.js';
export { Holders } from '../dist/shared/holders.js';
export { RangeTree } from '../dist/shared/range-tree.js';
export { isSetAside, ownerOf } from '../dist/shared/records.js';
export { lockWordOf, Store } from '../dist/shared/store.js';
export { UndoLog } from '../dist/shared/undo-log.js';
export { Observer } from '../dist/tools/observer.js';
export { Frame } from '../dist/tools/operations.js';

// tsc leaves nothing of a const enum in dist/, so the layouts come from their sources.
export { Command, Opcode, OPCODE_MASK, Wait } from '../lib/native/layouts/commands.ts';
export { HeapHeader } from '../lib/native/layouts/heap.ts';
export { LOCK_CONTENDED } from '../lib/native/layouts/lock-word.ts';
export { RING_WORDS } from '../lib/native/layouts/ring.ts';
export { HolderField, Kind } from '../lib/shared/record-layouts.ts';

export const heapWords = () => heap.words;
export { SCALARS } from '../dist/memory/scalars.js';
