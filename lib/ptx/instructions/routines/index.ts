// The instructions that have effects or span lanes, and so are done by routines in prelude/ptx.
import type { Decoders } from '../statement.js';
import { ATOMICS } from './atomics.js';
import { COLLECTIVES } from './collectives.js';
import { FENCES } from './fences.js';

export { LIBRARY, type LibraryFunction } from './library.js';

export const ROUTINES: Decoders = { ...ATOMICS, ...FENCES, ...COLLECTIVES };
