// Reads parameter lists as they are written. Compilers know a parameter's type but not its name.
import { isIdentifier, tokenize } from '../source/lexer.js';

export interface ParameterDeclaration {
  /** The type has no `__restrict__`, and an array has decayed to a pointer. */
  readonly type: string;
  readonly name?: string;
}

const TYPE_WORD =
  /^(?:void|bool|char|char16_t|char32_t|wchar_t|short|int|long|signed|unsigned|float|double)$/;
const QUALIFIER = /^(?:const|volatile|struct|class|union|enum|typename)$/;
const IGNORED = /^(?:__restrict|__restrict__|__grid_constant__|register)$/;

/** The index of the bracket that closes the one at `open`, or the number of tokens. */
export function closingBracket(tokens: readonly string[], open: number): number {
  let depth = 0;
  for (let at = open; at < tokens.length; at++) {
    if ('([{'.includes(tokens[at])) depth++;
    else if (')]}'.includes(tokens[at]) && --depth === 0) return at;
  }
  return tokens.length;
}

/** Splits at the commas that lie outside all brackets, angle brackets included. */
function splitAtCommas(tokens: readonly string[]): string[][] {
  const parts: string[][] = [];
  let start = 0;
  let angles = 0;
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at];
    if ('([{'.includes(token)) at = closingBracket(tokens, at);
    else if (token === '<' && isIdentifier(tokens[at - 1])) angles++;
    else if (token === '>' && angles > 0) angles--;
    else if (token === ',' && angles === 0) {
      parts.push(tokens.slice(start, at));
      start = at + 1;
    }
  }
  return [...parts, tokens.slice(start)];
}

function spell(tokens: readonly string[]): string {
  return tokens.join(' ').replace(/ (?=[*&,<>()[\]:])|(?<=[<([:]) /g, '');
}

/** Reads one parameter, such as the tokens of `const float* __restrict__ x`. */
export function readDeclaration(written: readonly string[]): ParameterDeclaration {
  const all = written.filter((token) => !IGNORED.test(token));
  const end = all.findIndex((token) => token === '=' || token === '[');
  const tokens = end < 0 ? all : all.slice(0, end);
  const decayed = all[end] === '[' ? ['*'] : [];
  const name = tokens.at(-1);
  const type = tokens.slice(0, -1);
  const isNamed =
    isIdentifier(name) &&
    !TYPE_WORD.test(name) &&
    !QUALIFIER.test(name) &&
    type.at(-1) !== '::' &&
    type.some((token) => !QUALIFIER.test(token));
  return isNamed
    ? { type: spell([...type, ...decayed]), name }
    : { type: spell([...tokens, ...decayed]) };
}

/** The parameters of the list whose opening parenthesis is at `open`. */
export function readDeclarations(tokens: readonly string[], open: number): ParameterDeclaration[] {
  const list = tokens.slice(open + 1, closingBracket(tokens, open));
  return /^(?:void)?$/.test(list.join('')) ? [] : splitAtCommas(list).map(readDeclaration);
}

/**
 * Reads `text`, which need not be preprocessed, and returns a function that says how a kernel's
 * parameters are written there. That gives undefined unless exactly one kernel of that name is
 * defined, with no directive in its list.
 */
export function findDeclarations(
  text: string,
): (kernel: string) => ParameterDeclaration[] | undefined {
  const tokens = tokenize(text);
  const openings = new Map<string | undefined, number[]>();
  let inKernelHead = false;
  for (const [at, token] of tokens.entries()) {
    if (token === '__global__') inKernelHead = true;
    else if (token === ';' || token === '{') inKernelHead = false;
    else if (inKernelHead && tokens[at + 1] === '(' && !openings.get(token)?.push(at + 1)) {
      openings.set(token, [at + 1]);
    }
  }
  return (kernel) => {
    const name = kernel.split('<')[0].split('::').at(-1)?.trim();
    const isDefinition = (open: number): boolean =>
      tokens[closingBracket(tokens, open) + 1] !== ';';
    const lists = openings.get(name)?.filter(isDefinition) ?? [];
    if (lists.length !== 1) return undefined;
    const list = tokens.slice(lists[0], closingBracket(tokens, lists[0]));
    return list.includes('#') || list.includes('\\')
      ? undefined
      : readDeclarations(tokens, lists[0]);
  };
}
