// mov, and the instructions that convert and classify addresses.
import { type Compute, constant, type Operand, special } from '../ir.js';
import { and, extend, move, not, or, shl, shr, sub, truncate } from './primitives.js';
import { bitsOf, type Decoders, type Statement, widthFor } from './statement.js';

const TYPES = ['pred', 'f32', 'f64', 'b16', 'u16', 's16', 'b32', 'u32', 's32'] as const;
const WIDE_TYPES = ['b64', 'u64', 's64', 'b128'] as const;

/** The two halves of a 128-bit register, with the low one first. */
export function halvesOf(s: Statement, which: number): ReturnType<typeof s.builder.partsOf> {
  const operand = s.operand(which);
  if (operand.kind === 'register' && operand.bits === 128) return s.builder.partsOf(operand);
  throw s.invalid('needs a 128-bit register');
}

/** Joins values of `bits` each, with the lowest first. */
function pack(s: Statement, parts: readonly Operand[], bits: number): Operand {
  const width = widthFor(bits * parts.length) as 32 | 64;
  const widened = parts.map((part) =>
    bits === 64 ? part : s.compute(extend(`u${bits as 8 | 16 | 32}`, width), part),
  );
  return widened.reduce((whole, part, at) =>
    s.compute(or(width), whole, s.compute(shl(width), part, constant(at * bits))),
  );
}

function unpack(s: Statement, whole: Operand, count: number, bits: number): Operand[] {
  return Array.from({ length: count }, (_, at) => {
    const type = whole.width === 64 ? 'u64' : 'u32';
    const shifted = s.compute(shr(type), whole, constant(at * bits));
    return whole.width > widthFor(bits) ? s.compute(truncate, shifted) : shifted;
  });
}

/** Moves between a register and a vector of its two or four parts. */
function movePacked(s: Statement, type: string, vectorAt: number): void {
  const items = s.items(vectorAt);
  const bits = bitsOf(type) / items.length;
  if (!type.startsWith('b') || ![2, 4].includes(items.length) || bits < 8) {
    throw s.invalid(`cannot split .${type} into ${items.length}`);
  }
  const partType = `b${bits}`;
  const is128 = type === 'b128';
  if (vectorAt === 1) {
    const parts = items.map((item) => s.source(item, partType));
    const wholes = is128 ? halvesOf(s, 0) : [s.target(0, type)];
    const each = parts.length / wholes.length;
    wholes.forEach((whole, at) => {
      s.copy(whole, pack(s, parts.slice(at * each, (at + 1) * each), bits));
    });
    return;
  }
  const wholes = is128 ? halvesOf(s, 1) : [s.source(1, type)];
  const parts = wholes.flatMap((whole) => unpack(s, whole, items.length / wholes.length, bits));
  items.forEach((item, at) => {
    s.copy(s.target(item, partType), parts[at]);
  });
}

function mov(s: Statement): void {
  const vector = s.option('v2', 'v4');
  const type = s.choice(...TYPES, ...WIDE_TYPES);
  const vectorAt = [0, 1].find((at) => s.operand(at).kind === 'vector');
  if (vector === undefined && vectorAt !== undefined) {
    movePacked(s, type, vectorAt);
  } else if (vector === undefined && type !== 'b128') {
    s.copy(s.target(0, type), s.source(1, type));
  } else {
    const count = Number(vector?.[1]);
    const targets = vector ? s.items(0, count).map((item) => s.target(item, type)) : halvesOf(s, 0);
    const sources = vector ? s.items(1, count).map((item) => s.source(item, type)) : halvesOf(s, 1);
    // All are read first, since the two sides may share a register.
    const values = sources.map((source) => s.compute(move(source.width), source));
    targets.forEach((target, at) => {
      s.copy(target, values[at]);
    });
  }
}

/** Addresses outside shared memory are the host's own, and so are generic already. */
function cvta(s: Statement): void {
  const isFromGeneric = s.flag('to');
  const space = s.space();
  if (space === 'generic') throw s.unsupported();
  const target = s.target(0, s.choice('u64'));
  const address = s.source(1, 'u64');
  if (space !== 'shared') s.copy(target, address);
  else if (isFromGeneric) s.assign(target, sub(64), address, special('sharedBase'));
  else s.copy(target, s.toGeneric(s.compute(truncate, address)));
}

const isWithin = (space: string, start: string, bytes: string): Compute => ({
  kind: 'compute',
  name: `isspacep.${space}`,
  operands: ['u64'],
  result: 'pred',
  code: (address) => `${address} - (u64)${start} < (u64)${bytes}`,
  isVector: true,
});

const IS_IN = {
  shared: isWithin('shared', 'work->shared', 'kSharedWindow'),
  local: isWithin('local', 'work->local', 'work->localBytes'),
  const: isWithin('const', 'constantBank', 'sizeof constantBank'),
  param: isWithin('param', 'work->arguments', 'kMostArgumentBytes'),
};

function isspacep(s: Statement): void {
  const space = s.space();
  if (space === 'generic') throw s.unsupported();
  const [target, address] = [s.target(0, 'pred'), s.source(1, 'u64')];
  if (space !== 'global') {
    s.assign(target, IS_IN[space], address);
    return;
  }
  // The window of the arguments lies within that of global memory.
  const outside = [IS_IN.shared, IS_IN.local, IS_IN.const].map((test) =>
    s.compute(not(1), s.compute(test, address)),
  );
  s.assign(target, and(1), outside[0], s.compute(and(1), outside[1], outside[2]));
}

export const MOVES: Decoders = { mov, cvta, isspacep };
