// The operands of instructions.
import { InvalidPtx } from '../errors.js';
import { readConstant, readInteger, readOffset } from './expressions.js';
import { quote, type Tokens } from './lexer.js';
import type { DeclaredVariable, Named, Scope } from './scope.js';
import type { DeclaredRegister, OperandSyntax } from './tree.js';

const SPECIAL_VECTOR = /^%n?(?:tid|ctaid|clusterid)$|^%cluster_n?ctaid$/;

const SPECIAL_SCALAR = new RegExp(
  `^%(?:${[
    'laneid|n?warpid|n?smid|gridid|lanemask_(?:eq|le|lt|ge|gt)',
    'is_explicit_cluster|cluster_n?ctarank',
    'clock(?:_hi|64)?|globaltimer(?:_lo|_hi)?|pm[0-7](?:_64)?',
    'envreg(?:[12]?\\d|3[01])|current_graph_exec',
    'reserved_smem_offset_(?:begin|end|cap|0|1)|(?:total|aggr|dynamic)_smem_size',
    'perctamemory(?:offset|size)',
  ].join('|')})$`,
);

const ELEMENTS = ['.x', '.y', '.z', '.w', '.r', '.g', '.b', '.a'];
const VIDEO_SELECTOR = /^\.(?:b[0-7]{1,4}|h[0-3]{1,2})$/;

const foreign = (what: string): Named => ({ kind: 'foreign', what });

function specialRegister(text: string): Named | undefined {
  const name = text.slice(1);
  if (SPECIAL_SCALAR.test(text)) return { kind: 'special', name };
  if (!SPECIAL_VECTOR.test(text)) return undefined;
  const axes = ['x', 'y', 'z'].map(
    (axis) => ({ kind: 'special', name: `${name}.${axis}` }) as const,
  );
  return { kind: 'vector', items: [...axes, { kind: 'integer', value: 0n }] };
}

/** Reads a name, and the selector that may follow it. */
function readNamed(tokens: Tokens, scope: Scope): Named {
  const name = tokens.expectKind('name', 'a name');
  const named = scope.find(name.text) ?? specialRegister(name.text) ?? scope.resolve(name);
  if (!tokens.seesKind('dotted')) return named;
  const { text } = tokens.take();
  if (named.kind === 'vector' && ELEMENTS.includes(text)) {
    const element = named.items.at(ELEMENTS.indexOf(text) % 4);
    if (element) return element as Named;
  }
  if (named.kind === 'register' && VIDEO_SELECTOR.test(text)) {
    return foreign(`the operand selector ${text}`);
  }
  throw new InvalidPtx(name.line, `${quote(name.text)} has no part ${quote(text)}`);
}

export function readPredicate(tokens: Tokens, scope: Scope): DeclaredRegister {
  const name = tokens.expectKind('name', 'a predicate');
  const named = scope.resolve(name);
  if (named.kind === 'register' && named.bits === 1) return named;
  throw new InvalidPtx(name.line, `${quote(name.text)} is not a predicate`);
}

/** Reads the `[index]` after an array's name. */
function readElement(tokens: Tokens, scope: Scope, base: DeclaredVariable): OperandSyntax {
  tokens.expect('[');
  const isConstant = !tokens.seesKind('name');
  if (!isConstant) readNamed(tokens, scope);
  const index = isConstant ? readInteger(tokens) : readOffset(tokens);
  tokens.expect(']');
  if (!isConstant) return foreign('an array that is indexed by a register');
  return { kind: 'offset', base, offset: index * BigInt(base.elementBytes) };
}

/** Reads an operand that has no brackets around it. */
function readSimple(tokens: Tokens, scope: Scope): OperandSyntax {
  if (tokens.accept('_')) return { kind: 'sink' };
  if (tokens.following.kind === 'name') {
    if (tokens.accept('!')) return { kind: 'not', operand: readPredicate(tokens, scope) };
    if (tokens.accept('-')) {
      readNamed(tokens, scope);
      return foreign('a negated register');
    }
  }
  if (!tokens.seesKind('name')) {
    const constant = readConstant(tokens);
    return constant.kind === 'float' ? constant : { kind: 'integer', value: constant.value };
  }
  const named = readNamed(tokens, scope);
  if (named.kind === 'variable' && tokens.sees('[')) return readElement(tokens, scope, named);
  if (!tokens.sees('+')) return named;
  const offset = readOffset(tokens);
  if (named.kind === 'variable') return { kind: 'offset', base: named, offset };
  return foreign('a sum as an operand');
}

function readValue(tokens: Tokens, scope: Scope): OperandSyntax {
  if (!tokens.accept('{')) return readSimple(tokens, scope);
  const items = tokens.list(() => readSimple(tokens, scope));
  if (items.some(({ kind }) => kind === 'vector')) throw tokens.invalid('a vector holds a vector');
  tokens.expect('}');
  return { kind: 'vector', items };
}

function readAddress(tokens: Tokens, scope: Scope): OperandSyntax {
  tokens.expect('[');
  const base: OperandSyntax = tokens.seesKind('name')
    ? readNamed(tokens, scope)
    : { kind: 'integer', value: readInteger(tokens) };
  const offset = readOffset(tokens);
  const hasCoordinates = tokens.accept(',');
  if (hasCoordinates) tokens.list(() => readValue(tokens, scope));
  tokens.expect(']');
  // This says that the variable has one address on the host and on all devices.
  tokens.accept('.unified');
  if (base.kind === 'foreign') return base;
  if (hasCoordinates) return foreign('a texture, a surface or a tensor map');
  if (['register', 'variable', 'integer'].includes(base.kind)) {
    return { kind: 'address', base, offset };
  }
  throw tokens.invalid('an address must be a register, a variable or a number');
}

/** In a call, parentheses hold arguments or results. Elsewhere they belong to a constant. */
export function readOperand(tokens: Tokens, scope: Scope, isInCall: boolean): OperandSyntax {
  if (tokens.sees('[')) return readAddress(tokens, scope);
  if (isInCall && tokens.sees('(')) {
    const items = tokens.enclosed('(', ')', () => readValue(tokens, scope));
    // A vector parameter is declared as its elements.
    return { kind: 'list', items: items.flatMap((i) => (i.kind === 'vector' ? i.items : [i])) };
  }
  const first = readValue(tokens, scope);
  return tokens.accept('|') ? { kind: 'pair', items: [first, readSimple(tokens, scope)] } : first;
}
