import { describe, invalidArgument } from '../base/errors.js';
import type { Argument } from '../types.js';
import { Call, overwritten } from './call.js';
import { isData, type Operand, refusal } from './operand.js';
import { Expression, type Program } from './program.js';
import type { Data, On } from './types.js';

/** C++ keeps the names that start with two underscores, or with one and a capital. */
const IDENTIFIER = /^(?!_[_A-Z])[A-Za-z_]\w*$/;
const KEYWORDS = new Set(
  `alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t
  class compl const const_cast constexpr continue decltype default defined delete do double dynamic_cast
  else enum explicit export extern false float for friend goto if inline int long mutable namespace
  new noexcept not not_eq nullptr operator or or_eq private protected public register
  reinterpret_cast return short signed sizeof static static_assert static_cast struct switch
  template this thread_local throw true try typedef typeid typename union unsigned using virtual
  void volatile wchar_t while xor xor_eq`.split(/\s+/),
);

interface Input {
  readonly name: string;
  /** How the expression's function declares it. */
  readonly declaration: string;
  /** The type of the kernel's parameter, and the type of kernels/…/map.cu that wraps it. */
  readonly parameter: string;
  readonly wrapper: string;
  readonly size: number;
  readonly argument: Argument;
}

function checkName(name: string): void {
  if (IDENTIFIER.test(name) && !KEYWORDS.has(name) && name !== 'i') return;
  throw refusal(
    `An input of map cannot be called ${describe(name)}. Its name must be a C++ identifier that ` +
      'is not reserved, and not i, which is the index.',
  );
}

function scalarType(name: string, value: unknown): string {
  if (typeof value === 'number') return 'double';
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return 'long long';
  if (typeof value === 'bigint' && BigInt.asUintN(64, value) === value) return 'unsigned long long';
  const expected = 'a typed array, a device array, a number or a bigint of 64 bits';
  throw invalidArgument(`map's input ${name}`, expected, value);
}

function toInput(call: Call, out: Operand, name: string, value: unknown): Input {
  checkName(name);
  if (!isData(value)) {
    const type = scalarType(name, value);
    const [declaration, wrapper] = [`const ${type} ${name}`, `Scalar<${type}>`];
    return { name, declaration, parameter: type, wrapper, size: 1, argument: value as Argument };
  }
  const array = call.operand(`input ${name}`, value);
  array.requireLengthOf(out);
  out.isSameAs(array);
  const { element } = array;
  return {
    name,
    declaration: `const ${element.value} ${name}`,
    parameter: `const ${element.name}::Stored*`,
    wrapper: `Array<${element.name}>`,
    size: element.size,
    argument: array.stored,
  };
}

function programFor({ element }: Operand, expression: Expression, inputs: Input[]): Program {
  const list = (each: (input: Input, name: string) => string): string =>
    inputs.map((input, at) => `, ${each(input, `input${at + 1}`)}`).join('');
  return {
    file: 'map.cu',
    expression,
    declarations: [
      `using Out = ${element.name};`,
      `constexpr int kWidest = ${Math.max(element.size, ...inputs.map(({ size }) => size))};`,
      // An input's name may be that of a macro, such as M_PI, which the kernels may still need.
      ...inputs.map(({ name }) => `#pragma push_macro("${name}")\n#undef ${name}`),
      `__device__ inline Out::Stored evaluate(const Index i${list((input) => input.declaration)}) {`,
      `return Out::store(${expression.code}); }`,
      ...inputs.map(({ name }) => `#pragma pop_macro("${name}")`),
    ],
    appendix: `__global__ void mapPieces(Index n, Index pieceLength, Out::Stored* out
      ${list(({ parameter }, name) => `${parameter} ${name}`)}) {
      mapPiece(ownPiece(n, pieceLength), out${list(({ wrapper }, name) => `${wrapper}{${name}}`)});
    }`,
  };
}

/**
 * Sets each element of `out` to a C++ expression: `map(device, y, 'a * x + y', { a: 2, x, y })`. An
 * array's name is its element, and `i` the index. A number is a `double`, and a bigint a
 * `long long`. The result is converted as a typed array converts it. An input may be `out`.
 */
export async function map(
  on: On,
  out: Data,
  expression: string,
  inputs: Readonly<Record<string, Data | number | bigint>> = {},
): Promise<void> {
  const call = new Call('map', on);
  const target = call.operand('out', out);
  const text = new Expression("map's expression", expression);
  if (Object.prototype.toString.call(inputs) !== '[object Object]') {
    throw invalidArgument("map's inputs", 'a plain object, such as { x, y }', inputs);
  }
  const list = Object.entries(inputs).map(([name, value]) => toInput(call, target, name, value));
  await call.run(programFor(target, text, list), (steps) => {
    const pieces = call.independentPieces(target.length);
    const values = list.map(({ argument }) => argument);
    steps.launchOver('mapPieces', pieces, overwritten(target.stored), ...values);
  });
}
