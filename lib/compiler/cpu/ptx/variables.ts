// Tells the user's device variables from the others that PTX holds: NVRTC makes one of every
// constant, in the toolkit's headers too. A module with no variables can gain a template instance
// after it has loaded, so those must not count. A variable is kept if there is any doubt.
import type { VariableEntry } from '../../../images/image.js';
import { sourceName } from '../../../images/symbol-name.js';
import type { Source } from '../../compiler.js';
import { headersOf } from '../../source/headers.js';
import { isIdentifier, lex, tokenize, withoutComments } from '../../source/lexer.js';

const MEMORY_SPACES = ['__device__', '__constant__', '__managed__'];
/** A class's static member cannot be a device variable, so it is a constant. */
const IS_CONSTANT = /^(?:const|constexpr|struct|class)$/;
const ENDS_DECLARATOR = /^[[=,:]$/;

export function usersVariables(all: readonly VariableEntry[], source: Source): VariableEntry[] {
  if (all.length === 0) return [];
  const defines = Object.entries(source.defines).map((macro) => `#define ${macro.join(' ')}`);
  const code = withoutComments([...defines, ...headersOf(source).values(), source.text].join('\n'));
  const words = new Set(tokenize(code));
  const constants = plainConstants(code);
  return all.filter(({ symbol }) => {
    const scopes = sourceName(symbol)?.name.split('::') ?? [];
    const name = scopes.pop() ?? '';
    if (!scopes.every((scope) => words.has(scope))) return false;
    return words.has(name) ? !constants.has(name) : code.includes('##');
  });
}

/** The names that are declared as constants, and nowhere with a memory space. */
function plainConstants(code: string): Set<string> {
  const statements: string[][] = [[]];
  const macros: string[][] = [];
  for (const { text, isDirective } of lex(code)) {
    if (isDirective) macros.push(tokenize(text));
    else if (/^[;{}]$/.test(text)) statements.push([]);
    else statements[statements.length - 1].push(text);
  }
  const spaces = new Set(MEMORY_SPACES);
  for (const space of spaces) {
    for (const [, directive, name, ...body] of macros) {
      if (directive === 'define' && body.includes(space)) spaces.add(name);
    }
  }
  const namesIn = (isWanted: (word: string) => boolean): string[] =>
    statements.filter((tokens) => tokens.some(isWanted)).flatMap(declaredNames);
  const onDevice = new Set(namesIn((word) => spaces.has(word)));
  return new Set(namesIn((word) => IS_CONSTANT.test(word)).filter((name) => !onDevice.has(name)));
}

/** Leaves out parameters, array sizes and initializers. */
function declaredNames(tokens: readonly string[]): string[] {
  let [depth, isInitializer] = [0, false];
  return tokens.filter((token, at) => {
    if (/^[([]$/.test(token)) depth++;
    else if (/^[)\]]$/.test(token)) depth--;
    else if (depth === 0 && /^[=,]$/.test(token)) isInitializer = token === '=';
    const isLast = at + 1 === tokens.length || ENDS_DECLARATOR.test(tokens[at + 1]);
    return depth === 0 && !isInitializer && isIdentifier(token) && isLast;
  });
}
