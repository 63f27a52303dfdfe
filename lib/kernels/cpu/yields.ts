// Finds the places where a thread had better let the others of its block run, though the source has
// no barrier there. On a GPU they run anyway. Letting them is never wrong, so guessing is safe.
import { isIdentifier } from '../signature-declarations.js';
import type { Declaration } from './outline.js';
import type { Reach } from './reach.js';
import type { Tokens } from './tokens.js';

const SEES_OTHER_THREADS = /^(?:volatile|atomic[A-Z]\w*|__ldc[vg])$/;
const BEFORE_STATEMENT = /^(?:[;{})]|else)$/;
const ASSIGNMENT = /^[-+*/|&^]?=$/;

/** Adds the calls, and tells whether there were any. */
export function addYields(tokens: Tokens, declaration: Declaration, reach: Reach): boolean {
  const { body, specifiers, start, end } = declaration;
  const words = tokens.list.slice(start, end);
  if (body === undefined ? words.includes('constexpr') : specifiers.has('constexpr')) return false;
  const loops = words.includes('for') || words.includes('while');
  const added = [
    loops && paceStrides(tokens, declaration),
    loops && yieldInSpins(tokens, declaration, reach),
    words.includes('volatile') && keepWarpsInStep(tokens, declaration),
  ];
  return added.includes(true);
}

/** The places of `+=` that add a multiple of the grid's size to a variable. */
export function findStrides(tokens: Tokens, { start, end }: Declaration): number[] {
  const { list } = tokens;
  const gridSized = new Set(['gridDim', 'this_grid']);
  const strides: number[] = [];
  for (let at = start; at < end; at++) {
    if (!ASSIGNMENT.test(list[at]) || !isIdentifier(list[at - 1])) continue;
    const value = list.slice(at + 1, tokens.find(at, ';', ',', ')'));
    if (value.includes('[') || !value.some((word) => gridSized.has(word))) continue;
    const isStep = list[at] === '+=' || (value[0] === list[at - 1] && value[1] === '+');
    if (isStep) strides.push(at);
    else gridSized.add(list[at - 1]);
  }
  return strides;
}

/** One thread after another would fetch each cache line once for every element in it. */
function paceStrides(tokens: Tokens, declaration: Declaration): boolean {
  const steps = findStrides(tokens, declaration).filter((at) => {
    return BEFORE_STATEMENT.test(tokens.list[at - 2]);
  });
  for (const at of steps) tokens.prepend(at - 1, '::__offload::pace(),');
  return steps.length > 0;
}

function yieldInSpins(tokens: Tokens, declaration: Declaration, reach: Reach): boolean {
  const { list } = tokens;
  const conditions: number[] = [];
  for (let at = declaration.start; at < declaration.end; at++) {
    if (list[at] === 'while') {
      const mayDeclare = list[tokens.find(at + 2, '=', '{', ')')] !== ')';
      const isMacroIdiom = /^(?:0|false)$/.test(list[at + 2]) && list[at + 3] === ')';
      if (!mayDeclare && !isMacroIdiom) conditions.push(at + 2);
    } else if (list[at] === 'for') {
      const initializerEnd = tokens.find(at + 2, ';', ')');
      if (list[initializerEnd] !== ';') continue;
      // With both a condition and a step, it counts rather than waits.
      const end = tokens.find(initializerEnd + 1, ';', '=', '{');
      const mayWait = end === initializerEnd + 1 || list[end + 1] === ')';
      if (list[end] === ';' && mayWait) conditions.push(initializerEnd + 1);
    }
  }
  if (conditions.length === 0) return false;
  if (!reach.mentions(reach.named([declaration]), SEES_OTHER_THREADS)) return false;
  for (const at of conditions) {
    tokens.prepend(at, `::__offload::spin(), ${list[at] === ';' ? 'true' : ''}`);
  }
  return true;
}

/** Older code exchanges values within a warp through volatile shared memory, with no barrier. */
function keepWarpsInStep(tokens: Tokens, { start, end }: Declaration): boolean {
  const { list } = tokens;
  if (!list.includes('__shared__')) return false;
  const arrays = new Set<string>();
  let added = false;
  for (let at = start; at < end; at++) {
    if (list[at] === 'volatile') {
      arrays.add(list[tokens.findOutsideAngles(at, '=', '[', ',', ')', ';') - 1]);
    } else if (
      arrays.has(list[at]) &&
      list[at + 1] === '[' &&
      BEFORE_STATEMENT.test(list[at - 1])
    ) {
      let operator = at + 1;
      while (list[operator] === '[') operator = tokens.closing(operator) + 1;
      const last = tokens.find(operator, ';', ',', ')');
      if (!ASSIGNMENT.test(list[operator]) || list[last] !== ';') continue;
      if (list[operator + 1] === '{') continue;
      // Every lane reads, then every lane writes.
      tokens.append(operator, `::__offload::inStep(${String(operator)},`);
      tokens.prepend(last, `), ::__offload::keepInStep(${String(last)})`);
      added = true;
    }
  }
  return added;
}
