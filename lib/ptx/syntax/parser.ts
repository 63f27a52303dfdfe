// Reads a PTX module. It checks the syntax and resolves names, and leaves opcodes to the decoders.
import { InvalidPtx } from '../errors.js';
import { misplacedDirective, readBody, resolveAs } from './body.js';
import { Places } from './debugging.js';
import { readDeclaration, seesDeclaration } from './declarations.js';
import { quote, type Token, Tokens } from './lexer.js';
import { readCount } from './literals.js';
import { declaredTwice, type Draft, Scope } from './scope.js';
import { readSignature, skipPragma } from './signatures.js';
import type { FunctionSyntax, ModuleSyntax, Variable } from './tree.js';

const LINKAGES = ['.extern', '.visible', '.weak', '.common'];
const TARGET_OPTIONS = ['debug', 'texmode_unified', 'texmode_independent'];

/** Reads the directives that start a module, and gives its architecture. */
function readHeader(tokens: Tokens): number {
  tokens.expect('.version');
  if (!/^\d+\.\d+$/.test(tokens.next.text)) throw tokens.expected('a version');
  tokens.take();
  tokens.expect('.target');
  let sm: number | undefined;
  tokens.list(() => {
    const digits = /^(?:sm|compute)_(\d{2,3})[af]?$/.exec(tokens.next.text)?.[1];
    if (digits) sm = Number(digits);
    else if (!TARGET_OPTIONS.includes(tokens.next.text)) throw tokens.expected('a target');
    tokens.take();
  });
  if (sm === undefined) throw tokens.expected('an architecture');
  const { line } = tokens.next;
  if (tokens.accept('.address_size') && readCount(tokens, 'an address size') !== 64) {
    throw new InvalidPtx(line, 'addresses must have 64 bits');
  }
  return sm;
}

/** What two declarations of one function must agree on. */
function shapeOf({ isKernel, results, parameters }: FunctionSyntax): string {
  const sizes = [results, parameters].map((list) =>
    list.map((each) => (each.kind === 'register' ? `.reg ${each.bits}` : each.bytes)),
  );
  return JSON.stringify([isKernel, sizes]);
}

function checkAgreement(name: Token, a: FunctionSyntax, b: FunctionSyntax): void {
  if (shapeOf(a) === shapeOf(b)) return;
  throw new InvalidPtx(name.line, `${quote(name.text)} differs from its earlier declaration`);
}

class ModuleReader {
  readonly places: Places;
  readonly variables: Variable[] = [];
  readonly #functions: FunctionSyntax[] = [];
  readonly #aliases = new Map<FunctionSyntax, { name: Token; target: FunctionSyntax }>();
  readonly #scope = new Scope();
  readonly #tokens: Tokens;

  constructor(text: string, wantsOwnLines: boolean) {
    this.places = new Places(wantsOwnLines);
    this.#tokens = new Tokens(text);
  }

  read(): ModuleSyntax {
    const sm = readHeader(this.#tokens);
    while (!this.#tokens.seesKind('end')) this.#readStatement();
    this.#defineAliases();
    this.places.finish();
    return { sm, variables: this.variables, functions: this.#functions };
  }

  #readStatement(): void {
    const tokens = this.#tokens;
    if (tokens.accept('.file')) this.places.readFile(tokens);
    else if (tokens.accept('.section')) this.places.readSection(tokens);
    else if (tokens.accept('.pragma')) skipPragma(tokens);
    else if (tokens.accept('.alias')) this.#readAlias();
    else this.#readDefinition();
  }

  #readDefinition(): void {
    const tokens = this.#tokens;
    const isExtern = LINKAGES.find((linkage) => tokens.accept(linkage)) === '.extern';
    if (tokens.accept('.entry')) this.#readFunction(true, isExtern);
    else if (tokens.accept('.func')) this.#readFunction(false, isExtern);
    else if (seesDeclaration(tokens))
      readDeclaration(tokens, this.#scope, this.variables, isExtern);
    else if (tokens.seesKind('dotted')) throw misplacedDirective(tokens);
    else throw tokens.expected('a directive');
  }

  #readFunction(isKernel: boolean, isExtern: boolean): void {
    const tokens = this.#tokens;
    const scope = new Scope(this.#scope);
    const { name, ...signature } = readSignature(tokens, scope, isKernel ? 'kernel' : 'function');
    const { text, line } = name;
    const declared: FunctionSyntax = { kind: 'function', name: text, isKernel, line, ...signature };
    const known: Draft<FunctionSyntax> = this.#declareFunction(name, declared);
    if (tokens.accept(';') || isExtern) return;
    if (!tokens.sees('{')) throw tokens.expected('a body');
    if (known.body) throw declaredTwice(name);
    Object.assign(known, declared);
    known.body = readBody(tokens, scope, this);
  }

  /** Gives the one object for a function, however often it is declared. */
  #declareFunction(name: Token, declared: FunctionSyntax): FunctionSyntax {
    const earlier = this.#scope.own(name.text);
    if (earlier?.kind === 'function') {
      checkAgreement(name, earlier, declared);
      return earlier;
    }
    this.#scope.declare(name, declared);
    this.#functions.push(declared);
    return declared;
  }

  #readAlias(): void {
    const tokens = this.#tokens;
    const name = tokens.expectKind('name', 'a function');
    const alias = resolveAs('function', name, this.#scope);
    tokens.expect(',');
    const target = resolveAs('function', tokens.expectKind('name', 'a function'), this.#scope);
    tokens.expect(';');
    if (this.#aliases.has(alias)) throw declaredTwice(name);
    checkAgreement(name, alias, target);
    this.#aliases.set(alias, { name, target });
  }

  /** An alias shares its target's body, which may come after the `.alias`. */
  #defineAliases(): void {
    for (const [alias, { name, target }] of this.#aliases) {
      if (alias.body) throw declaredTwice(name);
      if (!target.body || target.isKernel) {
        throw new InvalidPtx(name.line, `${quote(name.text)} must stand for a defined .func`);
      }
      Object.assign(alias, target, { name: alias.name });
    }
  }
}

/** Throws InvalidPtx if the text is not PTX. */
export const parse = (text: string, wantsOwnLines = false): ModuleSyntax =>
  new ModuleReader(text, wantsOwnLines).read();
