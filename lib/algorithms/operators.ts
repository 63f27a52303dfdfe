// Turns an Operator into the C++ that reduce, scan and reduceByKey are compiled with.
import { invalidArgument } from '../base/errors.js';
import { checkOptions, isOptionsObject } from '../base/options.js';
import type { ArrayType } from '../types.js';
import { type Element, ELEMENTS } from './elements.js';
import { Expression } from './program.js';

export interface Reduction {
  /** They declare Element, Total, Operator and kCommutes. */
  readonly declarations: readonly string[];
  /** The class of an array of running totals. */
  readonly totals: ArrayType;
  readonly identity: number | bigint;
  readonly expression?: Expression;
}

function declare(element: Element, total: Element, operator: string, commutes: boolean): string[] {
  return [
    '#include "operators.h"',
    `using Element = ${element.name};`,
    `using Total = ${total.value};`,
    `constexpr bool kCommutes = ${String(commutes)};`,
    operator,
  ];
}

/** The type that holds an element's value. */
const valueOf = (element: Element): Element =>
  element.name === 'Float16' ? ELEMENTS.Float32Array : element;

/**
 * Floats add up in doubles, as in JavaScript. Integers are unsigned, since only those may wrap in
 * C++, and the bits are the same.
 */
function arithmetic(element: Element, isSum: boolean, isStored: boolean): Reduction {
  const isNarrow = isStored && element.size <= 4;
  const integers = isNarrow ? ELEMENTS.Uint32Array : ELEMENTS.BigUint64Array;
  const total = element.range ? integers : ELEMENTS.Float64Array;
  const plain = isSum ? 'offload::Sum' : 'offload::Product';
  const operator = isStored && element.name === 'Uint8Clamped' ? `Clamping<${plain}>` : plain;
  // Taken out of order, the factors of a modest product of floats can overflow.
  const commutes = isSum || element.range !== undefined;
  const declarations = declare(element, total, `using Operator = ${operator};`, commutes);
  return { declarations, totals: total.stored, identity: isSum ? 0 : 1 };
}

function extreme(element: Element, isMin: boolean): Reduction {
  const total = valueOf(element);
  const [least, most] = element.range ?? [-Infinity, Infinity];
  const operator = `using Operator = offload::${isMin ? 'Min' : 'Max'};`;
  const declarations = declare(element, total, operator, true);
  return { declarations, totals: total.stored, identity: isMin ? most : least };
}

function checkIdentity(what: string, identity: unknown, { range }: Element): number | bigint {
  if (range === undefined) {
    if (typeof identity === 'number') return identity;
    throw invalidArgument(what, 'a number', identity);
  }
  const [least, most] = range;
  const whole = Number.isSafeInteger(identity) ? BigInt(identity as number) : identity;
  if (typeof whole === 'bigint' && whole >= least && whole <= most) return whole;
  throw invalidArgument(what, `a whole number from ${String(least)} to ${String(most)}`, identity);
}

function custom(name: string, element: Element, operator: object): Reduction {
  const given = checkOptions(`${name}'s operator`, operator, ['combine', 'identity']);
  const expression = new Expression(`${name}'s combine`, given.combine);
  const identity = checkIdentity(`${name}'s identity`, given.identity, element);
  const total = valueOf(element);
  const definition =
    'struct Operator { __device__ Total operator()(const Total a, const Total b) const { ' +
    `return Element::load(Element::store(${expression.code})); } };`;
  const declarations = declare(element, total, definition, false);
  return { declarations, totals: total.stored, identity, expression };
}

/** `isStored` says that the totals end up as elements, so that they need be no wider. */
export function reductionFor(
  name: string,
  element: Element,
  operator: unknown = 'sum',
  { isStored }: { isStored: boolean },
): Reduction {
  if (operator === 'sum' || operator === 'product') {
    return arithmetic(element, operator === 'sum', isStored);
  }
  if (operator === 'min' || operator === 'max') return extreme(element, operator === 'min');
  if (isOptionsObject(operator)) return custom(name, element, operator);
  const expected = "'sum', 'product', 'min', 'max' or { combine, identity }";
  throw invalidArgument(`${name}'s operator`, expected, operator);
}
