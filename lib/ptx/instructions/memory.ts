// Loads and stores, and the hints that go with them.
import { STACK_BYTES } from '../function-builder.js';
import {
  type Access,
  constant,
  type Operand,
  type Register,
  register,
  type Routine,
} from '../ir.js';
import type { Space } from '../syntax/tree.js';
import { halvesOf } from './moves.js';
import { add, and, compare, extend } from './primitives.js';
import { bitsOf, type Decoders, type Statement, widthFor } from './statement.js';

const TYPES = ['f32', 'f64', 'b128'].concat(
  [8, 16, 32, 64].flatMap((bits) => [`b${bits}`, `u${bits}`, `s${bits}`]),
);
const EVICTIONS = ['evict_normal', 'evict_unchanged', 'evict_first', 'evict_last', 'no_allocate'];
const CACHE_HINTS = [
  ['ca', 'cg', 'cs', 'lu', 'cv', 'wb', 'wt'],
  ['nc'],
  EVICTIONS.map((policy) => `L1::${policy}`),
  EVICTIONS.map((policy) => `L2::${policy}`),
  ['L2::64B', 'L2::128B', 'L2::256B'],
];

const FENCE: Routine = { kind: 'routine', name: 'acquireAndRelease', header: 'memory.h' };

interface Form {
  readonly space: Space | 'generic';
  readonly type: string;
  readonly count: number;
  readonly needsFence: boolean;
  readonly access: Omit<Access, 'kind' | 'offset'>;
}

/** Takes the modifiers that loads and stores share. */
function formOf(s: Statement, fencing: 'acquire' | 'release'): Form {
  const space = s.space();
  const isDevice = s.flag('mmio');
  const order = s.option('weak', 'volatile', 'relaxed', fencing) ?? 'weak';
  s.option('cta', 'cluster', 'gpu', 'sys');
  const hints = CACHE_HINTS.map((choices) => s.option(...choices));
  if (s.flag('L2::cache_hint')) s.source(2, 'b64');
  const count = Number(s.option('v2', 'v4', 'v8')?.[1] ?? 1);
  const type = s.choice(...TYPES);
  if (count * bitsOf(type) > (type === 'b128' ? 128 : 256)) throw s.unsupported();
  const access = {
    space: space === 'shared' || space === 'local' ? space : 'generic',
    bytes: Math.min(bitsOf(type) / 8, 8) as Access['bytes'],
    isSigned: type.startsWith('s'),
    // Older code polls with the loads that pass by the first cache.
    isVolatile: isDevice || order !== 'weak' || hints[0] === 'cv' || hints[0] === 'cg',
  } as const;
  return { space, type, count, needsFence: order === fencing, access };
}

/** Where `[name+offset]` lies among the arguments, if it names a parameter of this kernel. */
function argumentOffset(s: Statement, which: number, bytes: number): number | undefined {
  const address = s.operand(which);
  if (address.kind !== 'address' || address.base.kind !== 'variable') return undefined;
  const slot = s.builder.argumentLayout.slots.get(address.base);
  if (slot === undefined) return undefined;
  const offset = Number(address.offset);
  if (offset >= 0 && offset + bytes <= slot.bytes) return slot.offset + offset;
  throw s.invalid(`reaches outside ${address.base.name}`);
}

function ld(s: Statement): void {
  const { space, type, count, needsFence, access } = formOf(s, 'acquire');
  const { bytes, isSigned } = access;
  const targets =
    type === 'b128' ? halvesOf(s, 0) : s.items(0, count).map((item) => s.target(item, type, true));
  // A value that is too narrow for its register is widened afterwards.
  const width = widthFor(8 * bytes);
  const results = targets.map((target) => (target.width > width ? register('t', width) : target));
  const argument = space === 'param' ? argumentOffset(s, 1, results.length * bytes) : undefined;
  if (argument === undefined) {
    const { base, offset } = s.location(1, space);
    s.emit({ ...access, kind: 'load', offset }, results, [base]);
  } else {
    results.forEach((result, at) => {
      s.emit({ kind: 'argument', offset: argument + at * bytes, bytes, isSigned }, [result], []);
    });
  }
  targets.forEach((target: Register, at) => {
    if (target !== results[at]) s.assign(target, extend(isSigned ? 's32' : 'u32', 64), results[at]);
  });
  if (needsFence) s.emit(FENCE, [], []);
}

function st(s: Statement): void {
  const { space, type, count, needsFence, access } = formOf(s, 'release');
  if (space === 'const' || (space === 'param' && argumentOffset(s, 0, 0) !== undefined)) {
    throw s.invalid('writes to memory that is read-only');
  }
  const values: Operand[] =
    type === 'b128' ? halvesOf(s, 1) : s.items(1, count).map((item) => s.source(item, type, true));
  const { base, offset } = s.location(0, space);
  if (needsFence) s.emit(FENCE, [], []);
  s.emit({ ...access, kind: 'store', offset }, [], [base, ...values]);
}

/** These only steer caches, so their operands are checked and nothing more is done. */
function cacheHint(s: Statement): void {
  const space = s.space();
  s.choice('L1', 'L2', 'L2::evict_last', 'L2::evict_normal');
  s.location(0, space);
  if (s.operandCount > 1) s.literal(1);
}

function createpolicy(s: Statement): void {
  s.choice('fractional');
  const priorities = EVICTIONS.map((policy) => `L2::${policy}`);
  s.choice(...priorities);
  s.option(...priorities);
  if (s.operandCount > 1) s.source(1, 'f32');
  s.copy(s.target(0, s.choice('b64')), constant(0, 64));
}

/** Keeps the top of the stack aligned for any frame that follows. */
const ALLOCA_UNIT = 256;

function alloca(s: Statement): void {
  const { builder } = s;
  const [target, bytes] = [s.target(0, s.choice('u64')), s.source(1, 'u64')];
  if (s.operandCount > 2 && s.literal(2) > ALLOCA_UNIT) throw s.unsupported();
  const roundUp = (value: Operand): Operand => {
    const past = s.compute(add(64), value, constant(ALLOCA_UNIT - 1, 64));
    return s.compute(and(64), past, constant(-ALLOCA_UNIT, 64));
  };
  const isHuge = s.compute(compare('gt', 'u64'), bytes, constant(STACK_BYTES, 64));
  builder.faultIf(isHuge, 'its stack overflowed');
  const start = roundUp(builder.top);
  s.assign(builder.top, add(64), start, roundUp(bytes));
  builder.checkStack(builder.top);
  builder.usesAlloca = true;
  s.copy(target, start);
}

export const MEMORY: Decoders = {
  ld,
  ldu: ld,
  st,
  prefetch: cacheHint,
  prefetchu: cacheHint,
  applypriority: cacheHint,
  discard: cacheHint,
  createpolicy,
  alloca,
  stacksave(s) {
    s.copy(s.target(0, s.choice('u64')), s.builder.top);
  },
  stackrestore(s) {
    s.copy(s.builder.top, s.source(0, s.choice('u64')));
  },
};
