// Recognises a kernel that is one grid-stride loop, and rewrites it to take a single step per call.
// That is right only if the steps share nothing but memory. The rewritten body sees every variable
// around it as const, so the compiler refuses any kernel for which it would be wrong.
import type { Declaration } from './outline.js';
import { endOfStatement, isPure, isPureDeclaration, skipPureDeclarations } from './pure.js';
import type { Tokens } from './tokens.js';
import { findStrides } from './yields.js';

const ESCAPES = /^(?:return|break|goto|mutable|const_cast|static|__func__)$/;

interface StrideLoop {
  /** Token indices: `for ( type name = first ; name < limit ; name += stride ) body }`. */
  readonly keyword: number;
  readonly equals: number;
  readonly less: number;
  readonly step: number;
  readonly close: number;
}

function findLoop(tokens: Tokens, kernel: Declaration, body: number): StrideLoop | undefined {
  const { list } = tokens;
  const keyword = skipPureDeclarations(tokens, body + 1);
  if (list[keyword] !== 'for' || !isPureDeclaration(tokens, keyword + 2)) return undefined;
  const equals = tokens.find(keyword + 2, '=');
  const name = list[equals - 1];
  const less = tokens.find(equals, ';') + 2;
  const step = tokens.find(less, ';') + 2;
  const close = tokens.closing(keyword + 1);
  const isUniformStep =
    `${list[less - 1]} ${list[less]} ${list[step - 1]} ${list[step]}` === `${name} < ${name} +=` &&
    [...list.slice(less + 1, step - 2), ...list.slice(step + 1, close)].every((w) => w !== name) &&
    isPure(tokens, less + 1, step - 2) &&
    isPure(tokens, step + 1, close);
  const isLast = endOfStatement(tokens, close + 1) === kernel.end - 2;
  const escapes = list.slice(close, kernel.end).some((word) => ESCAPES.test(word));
  const strides = findStrides(tokens, kernel);
  const isOnlyStride = strides.length === 1 && strides[0] === step;
  return isUniformStep && isLast && !escapes && isOnlyStride
    ? { keyword, equals, less, step, close }
    : undefined;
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
