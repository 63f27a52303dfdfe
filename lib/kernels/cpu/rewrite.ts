// Rewrites CUDA's extensions of the language as plain C++.
import { isIdentifier } from '../signature-declarations.js';
import type { Declaration } from './outline.js';
import type { Tokens } from './tokens.js';

export function rewriteDeclarations(tokens: Tokens, declarations: readonly Declaration[]): void {
  // These may be repeated, but the definitions that they become may not.
  const dynamicArrays = new Set<string>();
  for (const declaration of declarations) {
    const { specifiers, scope, names, start, end } = declaration;
    rewriteDeclaration(tokens, declaration);
    if (!specifiers.has('extern') || !specifiers.has('__shared__')) continue;
    const key = [...scope, ...names].join();
    if (dynamicArrays.has(key)) tokens.remove(start, end);
    dynamicArrays.add(key);
  }
}

function rewriteDeclaration(tokens: Tokens, declaration: Declaration): void {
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
      case 'register':
        tokens.remove(at);
        break;
      case '__forceinline__': {
        const saysSo = findSpecifier(tokens, at, 'inline', '__inline__') !== undefined;
        tokens.replace(at, saysSo ? ' ' : 'inline');
        break;
      }
      case '__noinline__':
        if (list[at - 1] !== '(') tokens.replace(at, '__attribute__((noinline))');
        break;
      case '__launch_bounds__':
        tokens.remove(at, tokens.closing(at + 1) + 1);
        break;
      case '__shared__':
        rewriteShared(tokens, declaration, at);
        break;
      case '__activemask':
      case 'coalesced_threads':
        if (list[at + 1] === '(' && list[at + 2] === ')') tokens.append(at + 1, String(at));
        break;
    }
  }
}

/** Where one of `words` is in the declaration around `at`. */
function findSpecifier(tokens: Tokens, at: number, ...words: string[]): number | undefined {
  let start = at;
  while (start > 0 && !';{}:'.includes(tokens.list[start - 1])) start--;
  const found = tokens.find(start, ';', '{', ...words);
  return words.includes(tokens.list[found]) ? found : undefined;
}

/** A block runs on one OS thread, so what belongs to that thread is shared by the block. */
function rewriteShared(tokens: Tokens, declaration: Declaration, at: number): void {
  const { list } = tokens;
  const external = findSpecifier(tokens, at, 'extern');
  if (external === undefined) {
    // C++ wants alignas before every specifier.
    tokens.remove(at);
    tokens.append(list[at + 1] === 'alignas' ? tokens.closing(at + 2) : at, 'thread_local');
    return;
  }
  // A local pointer is fastest, but a lambda must capture it and no jump may pass over it.
  const text = list.slice(declaration.start, declaration.end).join(' ');
  const isLocal = !declaration.specifiers.has('__shared__') && !/\[ \] \(| goto | case /.test(text);
  tokens.remove(at);
  tokens.replace(external, isLocal ? ' ' : 'static thread_local');
  const end = tokens.find(at, ';');
  for (let name = at; name < end; name++) {
    if (!isIdentifier(list[name]) || list[name + 1] !== '[') continue;
    tokens.replace(name, `(*const ${isLocal ? '' : '&'}${list[name]})`);
    tokens.remove(name + 1, tokens.closing(name + 1) + 1);
    name = tokens.find(name, ',', ';');
    tokens.prepend(name, `= ::__offload::DynamicShared${isLocal ? '' : 'Reference'}{}`);
  }
}

/** Has each use of the built-in threadIdx ask the running fiber. */
export function readThreadFromFiber(tokens: Tokens): void {
  const { list } = tokens;
  let shadowedUntil = 0;
  for (const [at, token] of list.entries()) {
    const before = list[at - 1];
    if (token !== 'threadIdx' || before === '.' || before === '->') continue;
    const isDeclared = list[at + 1] !== '.' && /^(?:uint3|dim3|auto|const|&)$/.test(before);
    if (isDeclared) {
      const close = tokens.find(at, ')', '}');
      const end = list[close] === ')' ? tokens.find(close + 1, '{', ';') : close;
      shadowedUntil = Math.max(shadowedUntil, list[end] === '{' ? tokens.closing(end) : end);
    } else if (before === '::' || at > shadowedUntil) {
      tokens.rename(at, '__offload::threadIndex()');
    }
  }
}

/** The expression for the most threads in a block, as `__launch_bounds__` has it. */
export function launchBoundOf(tokens: Tokens, declaration: Declaration): string | undefined {
  const { head, body, end } = declaration;
  const offset = tokens.list.slice(head, body ?? end).indexOf('__launch_bounds__');
  if (offset < 0) return undefined;
  const first = head + offset + 2;
  return tokens.spell(first, tokens.findOutsideAngles(first, ',', ')'));
}
