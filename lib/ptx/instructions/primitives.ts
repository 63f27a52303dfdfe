// The operations whose meaning the passes know. A decoder uses these wherever it can, since only
// through them do the passes see that lanes agree, or that their addresses are adjacent.
import { type Compute, type Primitive, type Type, type Width, widthOf } from '../ir.js';

export type IntegerType = Exclude<Type, 'pred' | 'f32' | 'f64'>;
export type Comparison = 'eq' | 'ne' | 'lt' | 'le' | 'gt' | 'ge';

/** The type of a register's plain bits. */
export const bitsType = (width: Width): Type => (width === 1 ? 'pred' : `u${width}`);

function primitive(
  name: Primitive,
  operands: Type[],
  result: Type,
  code: Compute['code'],
): Compute {
  const fullName = [name, ...operands, result].join('.');
  return {
    kind: 'compute',
    name: fullName,
    operands,
    result,
    code,
    isVector: true,
    primitive: name,
  };
}

const infix = (name: Primitive, sign: string) => (width: Width) => {
  const type = bitsType(width);
  return primitive(name, [type, type], type, (a, b) => `${a} ${sign} ${b}`);
};

// These wrap, so they serve signed and narrow integers too. The last three also take predicates.
export const add = infix('add', '+');
export const sub = infix('sub', '-');
export const mul = infix('mul', '*');
export const and = infix('and', '&');
export const or = infix('or', '|');
export const xor = infix('xor', '^');

export const move = (width: Width): Compute =>
  primitive('move', [bitsType(width)], bitsType(width), (a) => a);

export const not = (width: Width): Compute =>
  primitive('not', [bitsType(width)], bitsType(width), (a) => `~${a}`);

/** The operands are the condition, the value for true, and the value for false. */
export function select(width: Width): Compute {
  const type = bitsType(width);
  return primitive('select', ['pred', type, type], type, (p, a, b) =>
    width === 1 ? `(${p} & ${a}) | (~${p} & ${b})` : `select(${p}, ${a}, ${b})`,
  );
}

/** The amount has 32 bits. As in PTX, one of the width or more shifts every bit out. */
export function shl(width: 32 | 64): Compute {
  const type = bitsType(width);
  return primitive('shl', [type, 'u32'], type, (a, b) => `shiftLeft(${a}, ${b})`);
}

export function shr(type: IntegerType): Compute {
  const result = `${type[0]}${widthOf(type)}` as Type;
  return primitive('shr', [type, 'u32'], result, (a, b) => `shiftRight(${a}, ${b})`);
}

/** Extends the low bits of a register, with their sign if the type has one. */
export function extend(from: IntegerType, to: 32 | 64): Compute {
  return primitive('extend', [from], bitsType(to), (a) => `convert<u${to}>(${a})`);
}

export const truncate: Compute = primitive('truncate', ['u64'], 'u32', (a) => `convert<u32>(${a})`);

const SIGNS = { eq: '==', ne: '!=', lt: '<', le: '<=', gt: '>', ge: '>=' };

export function compare(comparison: Comparison, type: IntegerType): Compute {
  return primitive(comparison, [type, type], 'pred', (a, b) => `${a} ${SIGNS[comparison]} ${b}`);
}
