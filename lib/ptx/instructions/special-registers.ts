// Reads of special registers, such as %tid.x.
import type { FunctionBuilder } from '../function-builder.js';
import { constant, type Operand, register, special, type SpecialName, type Width } from '../ir.js';
import type { Variable } from '../syntax/tree.js';
import { add, not, shl, shr, sub } from './primitives.js';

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

const ownLane = (builder: FunctionBuilder): Operand =>
  builder.compute(shl(32), constant(1), special('laneid'));
const lanesBelow = (builder: FunctionBuilder): Operand =>
  builder.compute(sub(32), ownLane(builder), constant(1));
const lanesUpTo = (builder: FunctionBuilder): Operand =>
  builder.compute(sub(32), builder.compute(shl(32), constant(2), special('laneid')), constant(1));

/** A cycle lasts a nanosecond. */
function clock(builder: FunctionBuilder): Operand {
  const time = register('time', 64);
  builder.emit({ kind: 'routine', name: 'readClock', header: 'clock.h' }, [time], []);
  return time;
}

const highHalfOfClock = (builder: FunctionBuilder): Operand =>
  builder.compute(shr('u64'), clock(builder), constant(32));

const SPECIALS: Partial<Record<string, (builder: FunctionBuilder) => Operand>> = {
  laneid: () => special('laneid'),
  warpid: (builder) => builder.compute(shr('u32'), special('thread'), constant(5)),
  nwarpid: () => constant(64),
  smid: () => constant(0),
  nsmid: () => constant(1),
  lanemask_eq: ownLane,
  lanemask_lt: lanesBelow,
  lanemask_le: lanesUpTo,
  lanemask_ge: (builder) => builder.compute(not(32), lanesBelow(builder)),
  lanemask_gt: (builder) => builder.compute(not(32), lanesUpTo(builder)),
  clock,
  clock64: clock,
  clock_hi: highHalfOfClock,
  globaltimer: clock,
  globaltimer_lo: clock,
  globaltimer_hi: highHalfOfClock,
  reserved_smem_offset_1: (builder) => builder.addressOf(RESERVED_SHARED, 32),
  dynamic_smem_size: () => special('dynamicSharedBytes'),
  total_smem_size: (builder) =>
    builder.compute(add(32), special('staticSharedBytes'), special('dynamicSharedBytes')),
};

function describe(name: string): string {
  // The driver leaves the address of a grid's barrier in these.
  if (name.startsWith('envreg')) return 'a barrier for the whole grid';
  return name.includes('cluster') ? 'clusters' : `the special register %${name}`;
}

export function readSpecial(builder: FunctionBuilder, name: string, width: Width): Operand {
  if (INDEX.test(name)) return special(name as SpecialName);
  const read = Object.hasOwn(SPECIALS, name) ? SPECIALS[name] : undefined;
  if (read) return read(builder);
  // Headers read some of these whether or not the kernel goes on to use them.
  const value = register(name, width);
  builder.emit({ kind: 'unsupported', what: describe(name) }, [value], []);
  return value;
}
