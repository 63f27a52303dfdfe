// Gives a checked kernel's local arrays the guarded storage of prelude/local-arrays.h:
//
//   float a[4] = {1, 2};   becomes   float (&&a)[4] = Guarded<…>{{"a", sizeof a}, {1, 2}}.value;
//
// Why this is right: the temporary lives as long as the reference, and its member is initialized as
// the array was. The name is still an lvalue of the array's type, and only `decltype` could tell. Only
// a statement in a block counts, which starts with a type and has no storage class.
// Where it is no declaration after all, or C++ forbids the reference, the module fails to compile and
// is built again without guards.
import { isIdentifier } from '../../source/lexer.js';
import type { Declaration } from './parser.js';
import type { Tokens } from './tokens.js';

const BUILT_IN = /^(?:bool|char|short|int|long|signed|unsigned|float|double)$/;
const QUALIFIER = /^(?:const|volatile|typename|__restrict(?:__)?)$/;
const NOT_A_TYPE =
  /^(?:return|else|do|case|new|delete|throw|sizeof|not|compl|typedef|using|static|extern|thread_local|constexpr|auto|__(?:shared|constant|device|managed)__)$/;
/** A declaration with one of these keeps its arrays. No jump may pass over a reference. */
const FORBIDS = /^(?:goto|decltype|__typeof__|typeof)$/;
const BEFORE_BLOCK = /^(?:[;{}:\])]|else|do|const|noexcept|mutable|override)$/;
/** The guarded storage is always this well aligned. */
const ALIGNMENT = /^(?:alignas \( (?:8|16) \)|__attribute__ \( \( aligned \( (?:4|8|16) \) \) \))/;
const CLASS_KEY = /^(?:struct|class|union|enum)$/;

export function guardLocalArrays(tokens: Tokens, declaration: Declaration): void {
  const { list } = tokens;
  const { start, end } = declaration;
  if (list.slice(start, end).some((word) => FORBIDS.test(word))) return;
  for (let open = start; open < end; open++) {
    if (list[open] !== '{') continue;
    const header = headerOf(tokens, open);
    // A constexpr function cannot have a variable with a destructor.
    if (header.some((word, at) => word === 'constexpr' && header[at - 1] !== 'if')) {
      open = tokens.closing(open);
    } else if (open === declaration.body || opensBlock(header, list[open - 1])) {
      for (const statement of statementsIn(tokens, open)) guardStatement(tokens, statement);
    }
  }
}

/** The tokens before a brace, back to the last statement or member. */
function headerOf({ list }: Tokens, open: number): string[] {
  let start = open;
  while (start > 0 && !/^[;{}]$/.test(list[start - 1])) start--;
  return list.slice(start, open);
}

function opensBlock(header: readonly string[], before: string): boolean {
  // A class's name may be missing or follow an attribute. In a template's header, `class` is no key.
  const isClass = header.some((word, at) => CLASS_KEY.test(word) && !/^[<,]$/.test(header[at - 1]));
  return !isClass && BEFORE_BLOCK.test(before);
}

/** Where the statements of a block start, leaving out those that a `case` may jump over. */
function statementsIn(tokens: Tokens, open: number): number[] {
  const { list } = tokens;
  const starts = [];
  for (let at = open + 1; at < tokens.closing(open); at++) {
    if (list[at] === 'case' || list[at] === 'default') return [];
    if (/^[;{}]$/.test(list[at - 1])) starts.push(at);
    if (/^[([{]$/.test(list[at])) at = tokens.closing(at);
  }
  return starts;
}

/** The index after the type that starts at `start`, or undefined if none does. */
function endOfType(tokens: Tokens, start: number): number | undefined {
  const { list } = tokens;
  let hasType = false;
  const alignment = ALIGNMENT.exec(list.slice(start, start + 9).join(' '))?.[0].split(' ') ?? [];
  for (let at = start + alignment.length; !NOT_A_TYPE.test(list[at]); at++) {
    if (QUALIFIER.test(list[at]) || list[at] === '::') continue;
    const isName = isIdentifier(list[at]) && (!hasType || list[at - 1] === '::');
    if (!isName && !BUILT_IN.test(list[at])) return hasType ? at : undefined;
    hasType = true;
    if (list[at + 1] === '<') at = Math.max(at, tokens.closingAngle(at + 1));
  }
  return undefined;
}

function guardStatement(tokens: Tokens, start: number): void {
  const { list } = tokens;
  const first = endOfType(tokens, start);
  // In a list of values, `a * b[1]` may look like a declaration.
  if (first === undefined || list[first] === '(' || list[tokens.find(first, ';', '}')] !== ';')
    return;
  const isBuiltIn = BUILT_IN.test(list[first - 1]);
  for (let at = first; ; at++) {
    while (list[at] === '*' || QUALIFIER.test(list[at])) at++;
    if (!isIdentifier(list[at]) || !/^[[=,;({]$/.test(list[at + 1])) return;
    const end = tokens.findOutsideAngles(at, ',', ';', '}');
    guardDeclarator(tokens, at, end, isBuiltIn);
    if (list[end] !== ',') return;
    at = end;
  }
}

/** It takes `name[…]…`, and then nothing, `= "…"`, `= {…}` or `{…}`. */
function guardDeclarator(tokens: Tokens, name: number, end: number, isBuiltIn: boolean): void {
  const { list } = tokens;
  let after = name + 1;
  while (list[after] === '[' && list[after + 1] !== '[') after = tokens.closing(after) + 1;
  const value = list[after] === '=' ? after + 1 : after;
  const isList = list[value] === '{' && tokens.closing(value) + 1 === end;
  const isString = list[value].startsWith('"') && value + 1 === end;
  if (after === name + 1 || !(after === end || isList || isString)) return;
  if (list[name + 2] === ']') {
    const length = isList && isBuiltIn && after === name + 3 ? countItems(tokens, value) : 0;
    if (length === 0) return;
    tokens.append(name + 1, String(length));
  }
  const word = list[name];
  const [type, member] =
    after === end ? ['Uninitialized', 'unset.value'] : ['Initialized', 'value'];
  const storage = `typename ::__offload::Guarded<decltype(${word})>::${type}`;
  tokens.replace(name, `(&&${word})`);
  if (value > after) tokens.remove(after);
  tokens.append(after - 1, `= ${storage}{{"${word}", sizeof ${word}},`);
  tokens.prepend(end, `}.${member}`);
}

/** The length of a list of numbers, or 0 if only a compiler could tell. */
function countItems(tokens: Tokens, open: number): number {
  const close = tokens.closing(open);
  if (tokens.list.slice(open, close).some((word) => /^[<.[]$|^\.\.\.$|"/.test(word))) return 0;
  let count = 0;
  for (let at = open + 1; at < close; at = tokens.find(at, ',', '}') + 1) count++;
  return count;
}
