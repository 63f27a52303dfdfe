// Reads of special registers, such as %tid.x.
import { constant, type Operand, register, special, type SpecialName, type Width } from '../ir.js';
import type { Variable } from '../syntax/tree.js';
import { add, not, shl, shr, sub } from './primitives.js';
import type { Statement } from './statement.js';

const INDEX = /^(?:tid|ntid|ctaid|nctaid)\.[xyz]$/;

/** What a GPU sets aside in each block for cooperative groups of more than a warp. */
export const RESERVED_SHARED: Variable = {
  kind: 'variable',
  name: 'reserved shared memory',
  space: 'shared',
  bytes: 1024,
  alignment: 16,
  isExtern: false,
  initial: new Uint8Array(),
  relocations: [],
};

const ownLane = (s: Statement): Operand => s.compute(shl(32), constant(1), special('laneid'));
const lanesBelow = (s: Statement): Operand => s.compute(sub(32), ownLane(s), constant(1));
const lanesUpTo = (s: Statement): Operand =>
  s.compute(sub(32), s.compute(shl(32), constant(2), special('laneid')), constant(1));

/** A cycle lasts a nanosecond. */
function clock(s: Statement): Operand {
  const time = register('time', 64);
  s.emit({ kind: 'routine', name: 'readClock', header: 'clock.h' }, [time], []);
  return time;
}

const highHalfOfClock = (s: Statement): Operand => s.compute(shr('u64'), clock(s), constant(32));

const SPECIALS: Partial<Record<string, (s: Statement) => Operand>> = {
  laneid: () => special('laneid'),
  warpid: (s) => s.compute(shr('u32'), special('thread'), constant(5)),
  nwarpid: () => constant(64),
  smid: () => constant(0),
  nsmid: () => constant(1),
  lanemask_eq: ownLane,
  lanemask_lt: lanesBelow,
  lanemask_le: lanesUpTo,
  lanemask_ge: (s) => s.compute(not(32), lanesBelow(s)),
  lanemask_gt: (s) => s.compute(not(32), lanesUpTo(s)),
  clock,
  clock64: clock,
  clock_hi: highHalfOfClock,
  globaltimer: clock,
  globaltimer_lo: clock,
  globaltimer_hi: highHalfOfClock,
  reserved_smem_offset_1: (s) => s.builder.addressOf(RESERVED_SHARED, 32),
  dynamic_smem_size: () => special('dynamicSharedBytes'),
  total_smem_size: (s) =>
    s.compute(add(32), special('staticSharedBytes'), special('dynamicSharedBytes')),
};

function describe(name: string): string {
  // The driver leaves the address of a grid's barrier in these.
  if (name.startsWith('envreg')) return 'a barrier for the whole grid';
  return name.includes('cluster') ? 'clusters' : `the special register %${name}`;
}

export function readSpecial(s: Statement, name: string, width: Width): Operand {
  if (INDEX.test(name)) return special(name as SpecialName);
  const read = Object.hasOwn(SPECIALS, name) ? SPECIALS[name] : undefined;
  if (read) return read(s);
  // Headers read some of these whether or not the kernel goes on to use them.
  const value = register(name, width);
  s.emit({ kind: 'unsupported', what: describe(name) }, [value], []);
  return value;
}
