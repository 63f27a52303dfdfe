// Recognises a kernel that is one grid-stride loop, and rewrites it to take a single step per call.
// That is right only if the steps share nothing but memory. The rewritten body sees every variable
// around it as const, so the compiler refuses any kernel for which it would be wrong.
import { isIdentifier } from '../signature-declarations.js';
import type { Declaration } from './outline.js';
import type { Tokens } from './tokens.js';
import { findStrides } from './yields.js';

const INTEGER_TYPE = /^(?:int|unsigned|signed|long|short|auto|u?int(?:32|64)?_t|uint|size_t)$/;
const ESCAPES = /^(?:return|break|goto|mutable|const_cast|static|__func__)$/;

interface StrideLoop {
  /** Token indices: `for ( type name = first ; name < limit ; name += stride ) body }`. */
  readonly keyword: number;
  readonly equals: number;
  readonly less: number;
  readonly step: number;
  readonly close: number;
}

/** Whether the tokens are arithmetic on variables: no call, no store and no use of memory. */
function isPure(list: readonly string[], start: number, end: number): boolean {
  return list.slice(start, end).every((token, offset) => {
    const before = list[start + offset - 1];
    const followsValue = /^[\w.]/.test(before) && !INTEGER_TYPE.test(before);
    const endsCast = before === ')' && INTEGER_TYPE.test(list[start + offset - 2]);
    if (token === '*') return followsValue || (before === ')' && !endsCast);
    if (token === '(') return !followsValue;
    return /^(?:[\w.]+|[-+/%)]|<<)$/.test(token);
  });
}

/** The `=` of a declaration such as `const int stride = blockDim.x * gridDim.x;` at `start`. */
function pureDeclarationAt(tokens: Tokens, start: number): number | undefined {
  const { list } = tokens;
  const equals = tokens.find(start, '=', ';');
  const type = list.slice(start, equals - 1).filter((word) => word !== 'const');
  const isInteger = type.length > 0 && type.every((word) => INTEGER_TYPE.test(word));
  const isMatch = isInteger && list[equals] === '=' && isIdentifier(list[equals - 1]);
  return isMatch && isPure(list, equals + 1, tokens.find(equals, ';')) ? equals : undefined;
}

function findLoop(tokens: Tokens, kernel: Declaration, body: number): StrideLoop | undefined {
  const { list } = tokens;
  let keyword = body + 1;
  while (pureDeclarationAt(tokens, keyword) !== undefined) keyword = tokens.find(keyword, ';') + 1;
  const equals = list[keyword] === 'for' ? pureDeclarationAt(tokens, keyword + 2) : undefined;
  if (equals === undefined) return undefined;
  const name = list[equals - 1];
  const less = tokens.find(equals, ';') + 2;
  const step = tokens.find(less, ';') + 2;
  const close = tokens.closing(keyword + 1);
  const isUniformStep =
    `${list[less - 1]} ${list[less]} ${list[step - 1]} ${list[step]}` === `${name} < ${name} +=` &&
    [...list.slice(less + 1, step - 2), ...list.slice(step + 1, close)].every((w) => w !== name) &&
    isPure(list, less + 1, step - 2) &&
    isPure(list, step + 1, close);
  const bodyEnd = list[close + 1] === '{' ? tokens.closing(close + 1) : endOfSimple(tokens, close);
  const isLast = bodyEnd === kernel.end - 2;
  const escapes = list.slice(close, kernel.end).some((word) => ESCAPES.test(word));
  const strides = findStrides(tokens, kernel);
  const isOnlyStride = strides.length === 1 && strides[0] === step;
  return isUniformStep && isLast && !escapes && isOnlyStride
    ? { keyword, equals, less, step, close }
    : undefined;
}

/** The semicolon that ends the statement after `before`, if it has no block in it. */
function endOfSimple(tokens: Tokens, before: number): number | undefined {
  const end = tokens.find(before + 1, ';', '{');
  return tokens.list[end] === ';' ? end : undefined;
}

/** Tells whether the kernel was of that form. */
export function rewriteAsRounds(tokens: Tokens, kernel: Declaration): boolean {
  const loop = kernel.body === undefined ? undefined : findLoop(tokens, kernel, kernel.body);
  if (loop === undefined) return false;
  const { keyword, equals, less, step, close } = loop;
  const name = tokens.list[equals - 1];
  const operands = [name, tokens.spell(less + 1, step - 2), tokens.spell(step + 1, close)];
  tokens.replace(keyword, '{');
  tokens.remove(keyword + 1);
  tokens.remove(less - 1, close);
  tokens.replace(
    close,
    `::__offload::runRound(${operands.join(', ')}, [=](const decltype(${name}) ${name}) { do {`,
  );
  tokens.prepend(kernel.end - 1, '} while (false); }); }');
  return true;
}
