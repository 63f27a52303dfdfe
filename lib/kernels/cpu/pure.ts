// Recognises arithmetic on variables, which may be evaluated any number of times.
import { isIdentifier } from '../signature-declarations.js';
import type { Tokens } from './tokens.js';

const NUMBER_TYPE =
  /^(?:int|unsigned|signed|long|short|bool|float|double|auto|u?int(?:32|64)?_t|uint|size_t)$/;
const HARMLESS = /^(?:[\w.]+|[-+/%)<>!?:]|<<|[<>=!]=|&&|\|\|)$/;

/** No call, no store and no use of memory. */
export function isPure({ list }: Tokens, start: number, end: number): boolean {
  return list.slice(start, end).every((token, offset) => {
    const before = list[start + offset - 1];
    const followsValue = /^[\w.]/.test(before) && !NUMBER_TYPE.test(before);
    // A parenthesis around one word may be a cast.
    const endsSum = before === ')' && /^[-+*/%.]$/.test(list[start + offset - 3]);
    if (token === '*') return followsValue || endsSum;
    if (token === '(') return !followsValue && before !== '>';
    return HARMLESS.test(token);
  });
}

/** Whether a declaration such as `const int x = threadIdx.x, y = threadIdx.y;` is at `start`. */
export function isPureDeclaration(tokens: Tokens, start: number): boolean {
  const { list } = tokens;
  let equals = tokens.find(start, '=', ';');
  const type = list.slice(start, equals - 1).filter((word) => !/^const(?:expr)?$/.test(word));
  if (type.length === 0 || !type.every((word) => NUMBER_TYPE.test(word))) return false;
  for (;;) {
    const end = tokens.find(equals, ',', ';');
    if (list[equals] !== '=' || !isIdentifier(list[equals - 1])) return false;
    if (!isPure(tokens, equals + 1, end)) return false;
    if (list[end] !== ',') return true;
    equals = end + 2;
  }
}

/** The first statement from `start` on that is no such declaration. */
export function skipPureDeclarations(tokens: Tokens, start: number): number {
  let at = start;
  while (isPureDeclaration(tokens, at)) at = tokens.find(at, ';') + 1;
  return at;
}

/** The last token of the block or simple statement at `start`. Undefined for any other. */
export function endOfStatement(tokens: Tokens, start: number): number | undefined {
  if (tokens.list[start] === '{') return tokens.closing(start);
  const end = tokens.find(start, ';', '{');
  return tokens.list[end] === ';' ? end : undefined;
}
