// The body of a function: its scopes, labels and instructions.
import { InvalidPtx } from '../errors.js';
import type { Places } from './debugging.js';
import { readDeclaration, seesDeclaration } from './declarations.js';
import { quote, type Token, type Tokens } from './lexer.js';
import { MAX_DEPTH } from './limits.js';
import { readCount } from './literals.js';
import { readOperand, readPredicate } from './operands.js';
import { type Named, Scope } from './scope.js';
import { readSignature, skipPragma } from './signatures.js';
import type { InstructionSyntax, Label, Variable } from './tree.js';

/** What a body adds to its module. */
export interface ModuleParts {
  readonly places: Places;
  readonly variables: Variable[];
}

/** The labels in each pair of braces, by where the pair opens. */
type LabelsByScope = Map<number, [Token, Named][]>;

function labelled(name: string, directive: string): Named {
  if (directive === '.branchtargets') return { kind: 'targets', labels: [] };
  const isPrototype = directive === '.callprototype' || directive === '.calltargets';
  return isPrototype ? { kind: 'prototype', parameters: [] } : { kind: 'label', name };
}

/** Looks ahead through a body, since a label may be used before it is defined. */
function findLabels(tokens: Tokens): LabelsByScope {
  const labels: LabelsByScope = new Map();
  const open: number[] = [];
  do {
    if (tokens.seesKind('end')) throw tokens.invalid('the text ends inside a function');
    const token = tokens.take();
    if (token.text === '{') open.push(token.at);
    else if (token.text === '}') open.pop();
    else if (token.kind === 'name' && tokens.accept(':')) {
      const scope = open[open.length - 1];
      if (!labels.has(scope)) labels.set(scope, []);
      labels.get(scope)?.push([token, labelled(token.text, tokens.next.text)]);
    }
  } while (open.length > 0);
  return labels;
}

class BodyReader {
  readonly statements: (InstructionSyntax | Label)[] = [];
  readonly #tokens: Tokens;
  readonly #module: ModuleParts;
  readonly #labels: LabelsByScope;

  constructor(tokens: Tokens, module: ModuleParts) {
    this.#tokens = tokens;
    this.#module = module;
    this.#labels = findLabels(tokens.fork());
  }

  /** Reads a pair of braces, and declares their names in `scope`. */
  readBlock(scope: Scope): void {
    const tokens = this.#tokens;
    if (scope.depth > MAX_DEPTH) throw tokens.invalid(`braces are more than ${MAX_DEPTH} deep`);
    const labels = this.#labels.get(tokens.take().at) ?? [];
    for (const [name, named] of labels) scope.declare(name, named);
    while (!tokens.accept('}')) this.#readStatement(scope);
  }

  #readStatement(scope: Scope): void {
    const tokens = this.#tokens;
    if (tokens.sees('{')) this.readBlock(new Scope(scope));
    else if (tokens.accept('.loc')) this.#module.places.readLocation(tokens);
    else if (tokens.accept('.file')) this.#module.places.readFile(tokens);
    else if (tokens.accept('.pragma')) skipPragma(tokens);
    else if (seesDeclaration(tokens)) readDeclaration(tokens, scope, this.#module.variables);
    else if (tokens.seesKind('dotted')) throw misplacedDirective(tokens);
    else if (tokens.seesKind('name') && tokens.following.text === ':') this.#readLabelled(scope);
    else this.#readInstruction(scope);
  }

  #readLabelled(scope: Scope): void {
    const tokens = this.#tokens;
    const named = scope.resolve(tokens.take());
    tokens.expect(':');
    if (named.kind === 'label') {
      this.statements.push(named);
      return;
    }
    if (tokens.accept('.branchtargets')) {
      Object.assign(named, { labels: tokens.list(() => this.#readTargets(scope)).flat() });
    } else if (tokens.accept('.calltargets')) {
      const [{ parameters }] = tokens.list(() =>
        resolveAs('function', tokens.expectKind('name', 'a function'), scope),
      );
      Object.assign(named, { parameters });
    } else {
      tokens.expect('.callprototype');
      const { parameters } = readSignature(tokens, new Scope(scope), 'prototype');
      Object.assign(named, { parameters });
    }
    tokens.expect(';');
  }

  /** Reads a label, or `L<3>` for L0, L1 and L2. */
  #readTargets(scope: Scope): Named[] {
    const tokens = this.#tokens;
    const name = tokens.expectKind('name', 'a label');
    if (!tokens.accept('<')) return [resolveAs('label', name, scope)];
    const length = readCount(tokens, 'a count of labels', MAX_DEPTH);
    tokens.expect('>');
    return Array.from({ length }, (_, index) =>
      resolveAs('label', { ...name, text: `${name.text}${index}` }, scope),
    );
  }

  #readInstruction(scope: Scope): void {
    const tokens = this.#tokens;
    const guard = tokens.accept('@') && {
      isNegated: tokens.accept('!'),
      predicate: readPredicate(tokens, scope),
    };
    if (!/^[a-z]/i.test(tokens.next.text)) throw tokens.expected('an instruction');
    const { text: opcode, line } = tokens.expectKind('name', 'an instruction');
    const modifiers: string[] = [];
    while (tokens.seesKind('dotted')) modifiers.push(tokens.take().text.slice(1));
    const operands = tokens.sees(';')
      ? []
      : tokens.list(() => readOperand(tokens, scope, opcode === 'call'));
    tokens.expect(';');
    const instruction: InstructionSyntax = {
      kind: 'instruction',
      opcode,
      modifiers,
      operands,
      line,
      ...(guard && { guard }),
    };
    this.#module.places.note(instruction);
    this.statements.push(instruction);
  }
}

export function resolveAs<const K extends Named['kind']>(
  kind: K,
  name: Token,
  scope: Scope,
): Named & { kind: K } {
  const named = scope.resolve(name);
  if (named.kind !== kind) throw new InvalidPtx(name.line, `${quote(name.text)} is not a ${kind}`);
  return named as Named & { kind: K };
}

export const misplacedDirective = (tokens: Tokens): InvalidPtx =>
  tokens.invalid(`the directive ${quote(tokens.next.text)} is unknown, or out of place`);

/** Reads a body from its opening brace. `scope` holds the function's parameters. */
export function readBody(
  tokens: Tokens,
  scope: Scope,
  module: ModuleParts,
): (InstructionSyntax | Label)[] {
  const reader = new BodyReader(tokens, module);
  module.places.startFunction();
  reader.readBlock(scope);
  return reader.statements;
}
