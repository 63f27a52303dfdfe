// Rewrites CUDA's extensions of the language as plain C++.
import type { Declaration } from './outline.js';
import type { Tokens } from './tokens.js';

export function rewriteDeclaration(tokens: Tokens, declaration: Declaration): void {
  const { list } = tokens;
  const { start, end, specifiers } = declaration;
  const isInline = ['inline', '__inline__', '__forceinline__'].some((word) => specifiers.has(word));
  for (let at = start; at < end; at++) {
    switch (list[at]) {
      case '__global__':
        // Inline, so that only the copy in its path is compiled. An instantiation cannot say so.
        tokens.replace(at, isInline || specifiers.has('template') ? ' ' : 'inline');
        break;
      case '__device__':
      case '__constant__':
      case '__managed__':
        tokens.remove(at);
        break;
      case '__forceinline__':
        tokens.replace(at, statementHas(tokens, at, /^(?:inline|__inline__)$/) ? ' ' : 'inline');
        break;
      case '__noinline__':
        if (list[at - 1] !== '(') tokens.replace(at, '__attribute__((noinline))');
        break;
      case '__launch_bounds__':
        tokens.remove(at, tokens.closing(at + 1) + 1);
        break;
      case '__shared__':
        tokens.replace(at, 'thread_local');
        break;
    }
  }
}

/** Whether a word among the specifiers around `at` matches. */
function statementHas(tokens: Tokens, at: number, word: RegExp): boolean {
  let start = at;
  while (start > 0 && !';{}:'.includes(tokens.list[start - 1])) start--;
  const end = tokens.find(at, ';', '{');
  return tokens.list.slice(start, end).some((token) => word.test(token));
}

/** The expression for the most threads in a block, as `__launch_bounds__` has it. */
export function launchBoundOf(tokens: Tokens, declaration: Declaration): string | undefined {
  const { head, body, end } = declaration;
  const offset = tokens.list.slice(head, body ?? end).indexOf('__launch_bounds__');
  if (offset < 0) return undefined;
  const first = head + offset + 2;
  let last = tokens.find(first, ',', ')', '<');
  while (tokens.list[last] === '<')
    last = tokens.find(tokens.closingAngle(last) + 1, ',', ')', '<');
  return tokens.spell(first, last);
}
