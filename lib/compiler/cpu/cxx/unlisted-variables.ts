// Finds out whether a module has writable variables that its manifest does not list. It says yes if
// there is any doubt, which only keeps the module's kernels from being stopped midway.
import type { Declaration } from './parser.js';
import type { Tokens } from './tokens.js';

const ENDS_DECLARATOR = /^[;=({[]$/;

/** A `static` in a body declares one, unless it is for a constant, shared memory or a method. */
function isStaticVariable({ list }: Tokens, at: number, isInFunction: boolean): boolean {
  let end = at;
  while (end < list.length && !ENDS_DECLARATOR.test(list[end])) end++;
  const words = list.slice(at - 1, end);
  const isConstant =
    words.includes('constexpr') || (words.includes('const') && !words.includes('*'));
  return !isConstant && !words.includes('__shared__') && (isInFunction || list[end] !== '(');
}

export function hasUnlistedVariables(tokens: Tokens, declaration: Declaration): boolean {
  const { specifiers, parameters, start, head, end, body } = declaration;
  const isOnDevice = specifiers.has('__device__') || specifiers.has('__managed__');
  const isUnusual = head !== start || specifiers.has('extern');
  if (parameters === undefined && isOnDevice && isUnusual) return !specifiers.has('__shared__');
  for (let at = tokens.find(head, '{', ';') + 1; at < end; at++) {
    if (tokens.list[at] === 'static' && isStaticVariable(tokens, at, body !== undefined))
      return true;
  }
  return false;
}
