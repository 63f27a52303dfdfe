// Marks the tests by which a kernel turns away the threads beyond its data. g++ does not vectorise
// an index such as y * width + x behind one, so rows of threads that all pass are run without it.
import { isIdentifier } from '../signature-declarations.js';
import type { Declaration } from './outline.js';
import { endOfStatement, isPure, skipPureDeclarations } from './pure.js';
import type { Tokens } from './tokens.js';

interface Guard {
  /** The parentheses around its condition. */
  readonly open: number;
  readonly close: number;
  /** `if (condition) return;`, as against `if (condition) all the rest`. */
  readonly returns: boolean;
}

function findGuards(tokens: Tokens, body: number, end: number): Guard[] {
  const { list } = tokens;
  const guards: Guard[] = [];
  for (let at = skipPureDeclarations(tokens, body + 1); list[at] === 'if';) {
    const open = at + 1;
    const close = tokens.closing(open);
    const last = endOfStatement(tokens, close + 1);
    if (last === undefined || list[open] !== '(' || list[last + 1] === 'else') break;
    const returns = /^\{?return;\}?$/.test(list.slice(close + 1, last + 1).join(''));
    if (!isPure(tokens, open + 1, close) || !(returns || last === end - 2)) break;
    guards.push({ open, close, returns });
    at = last + 1;
  }
  return guards;
}

/** A simple index vectorises as it is, and compiles sooner. */
function hasCompoundIndex(tokens: Tokens, start: number, end: number): boolean {
  const { list } = tokens;
  return list.slice(start, end).some((token, offset) => {
    const at = start + offset;
    if (token === 'threadIdx') return list[at + 2] !== 'x';
    return token === '[' && list.slice(at, tokens.closing(at)).filter(isIdentifier).length > 1;
  });
}

/** Tells whether there were any. The marks change nothing on the other paths. */
export function markGuards(tokens: Tokens, { body, end }: Declaration): boolean {
  if (body === undefined || !hasCompoundIndex(tokens, body, end)) return false;
  const guards = findGuards(tokens, body, end);
  for (const guard of guards) {
    const not = guard.returns ? '!' : '';
    const isLast = String(guard === guards.at(-1));
    tokens.append(guard.open, `${not}::__offload::passes<${isLast}>(${not}bool(`);
    tokens.prepend(guard.close, '))');
  }
  return guards.length > 0;
}
