// The instructions that have effects or span lanes, and so are done by routines in prelude/ptx.
import type { Decoders } from '../statement.js';
import { ATOMICS } from './atomics.js';
import { COLLECTIVES } from './collectives.js';
import { COPIES } from './copies.js';
import { FENCES } from './fences.js';
import { FRAGMENTS } from './fragments.js';
import { MBARRIERS } from './mbarriers.js';
import { PRODUCTS } from './products.js';

export { LIBRARY, type LibraryFunction } from './library.js';

export const ROUTINES: Decoders = {
  ...ATOMICS,
  ...FENCES,
  ...COLLECTIVES,
  ...MBARRIERS,
  ...COPIES,
  ...FRAGMENTS,
  ...PRODUCTS,
};
