// What comes between `.entry`, `.func` or `.callprototype` and a body.
import { readParameter, skipAttributes } from './declarations.js';
import type { Token, Tokens } from './lexer.js';
import { readCount } from './literals.js';
import type { Scope } from './scope.js';
import type { FunctionSyntax } from './tree.js';

export interface Signature extends Pick<FunctionSyntax, 'parameters' | 'results' | 'directives'> {
  readonly name: Token;
}

/** The most numbers that each directive takes. If it takes any, it needs one. */
const KERNEL_DIRECTIVES = new Map([
  ['.maxntid', 3],
  ['.reqntid', 3],
  ['.maxnreg', 1],
  ['.minnctapersm', 1],
  ['.maxnctapersm', 1],
  ['.minperctamemory', 1],
  ['.reqnctapercluster', 3],
  ['.maxclusterrank', 1],
  ['.explicitcluster', 0],
  ['.blocksareclusters', 0],
]);

const FUNCTION_DIRECTIVES = new Map([
  ['.noreturn', 0],
  ['.abi_preserve', 1],
  ['.abi_preserve_control', 1],
]);

/** Skips what follows `.pragma`. Pragmas only tune NVIDIA's assembler. */
export function skipPragma(tokens: Tokens): void {
  tokens.list(() => tokens.expectKind('string', 'a string'));
  tokens.expect(';');
}

function readDirectives(tokens: Tokens, known: Map<string, number>): Map<string, number[]> {
  const directives = new Map<string, number[]>();
  while (true) {
    const most = known.get(tokens.next.text);
    if (most !== undefined) {
      const name = tokens.take().text.slice(1);
      const numbers = most > 0 ? tokens.list(() => readCount(tokens, 'a number')) : [];
      if (numbers.length > most) throw tokens.invalid(`.${name} has too many numbers`);
      if (most === 3 && numbers.includes(0)) throw tokens.invalid(`.${name} cannot be zero`);
      directives.set(name, numbers);
    } else if (tokens.accept('.pragma')) {
      skipPragma(tokens);
    } else if (tokens.accept('.language')) {
      tokens.list(() =>
        tokens.expectKind(tokens.seesKind('number') ? 'number' : 'string', 'a name'),
      );
    } else {
      return directives;
    }
  }
}

/** Reads a signature, and declares its parameters and results in `scope`. */
export function readSignature(
  tokens: Tokens,
  scope: Scope,
  kind: 'kernel' | 'function' | 'prototype',
): Signature {
  const readList = (): Signature['parameters'] =>
    tokens.sees('(') ? tokens.enclosed('(', ')', () => readParameter(tokens, scope)).flat() : [];
  skipAttributes(tokens);
  const results = kind === 'kernel' ? [] : readList();
  const name = tokens.next;
  if (kind === 'prototype') tokens.expect('_');
  else tokens.expectKind('name', `the name of a ${kind}`);
  const parameters = readList();
  if (kind === 'kernel' && parameters.some((p) => p.kind === 'register' || p.bytes === 0)) {
    throw tokens.invalid("a kernel's parameters must be in .param, and have sizes");
  }
  const known = kind === 'kernel' ? KERNEL_DIRECTIVES : FUNCTION_DIRECTIVES;
  return { name, parameters, results, directives: readDirectives(tokens, known) };
}
