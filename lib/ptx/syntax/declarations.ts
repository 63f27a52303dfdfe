// Declarations of registers, variables and parameters.
import { InvalidPtx } from '../errors.js';
import { Initializer, type ScalarType } from './initializers.js';
import { quote, type Token, type Tokens } from './lexer.js';
import { MAX_DEPTH, MAX_VARIABLE_BYTES } from './limits.js';
import { readCount } from './literals.js';
import { declaredTwice, type DeclaredVariable, type Named, type Scope } from './scope.js';
import type { DeclaredRegister, Space, Variable } from './tree.js';

/** What comes before the names in a declaration. */
interface Specifiers {
  readonly space: Space | 'reg';
  readonly type: ScalarType;
  /** The length of a vector, or 1. */
  readonly lanes: number;
  readonly alignment: number;
}

const SPACES = ['.reg', '.global', '.const', '.shared', '.local', '.param'];

const OPAQUE_TYPES = new Map([
  ['.texref', 'a texture'],
  ['.samplerref', 'a texture sampler'],
  ['.surfref', 'a surface'],
]);

const TYPE_BITS = new Map<string, ScalarType['bits']>([
  ['.pred', 1],
  ...['.b8', '.u8', '.s8'].map((name) => [name, 8] as const),
  ...['.b16', '.u16', '.s16', '.f16'].map((name) => [name, 16] as const),
  ...['.b32', '.u32', '.s32', '.f32', '.f16x2'].map((name) => [name, 32] as const),
  ...['.b64', '.u64', '.s64', '.f64', ...OPAQUE_TYPES.keys()].map((name) => [name, 64] as const),
  ['.b128', 128],
]);

export const seesDeclaration = (tokens: Tokens): boolean =>
  SPACES.includes(tokens.next.text) || tokens.sees('.align');

/** Reads `.attribute(…)`, if it is there. All memory is alike on the CPU, so none matters. */
export function skipAttributes(tokens: Tokens): void {
  if (!tokens.accept('.attribute')) return;
  tokens.enclosed('(', ')', () => {
    if (tokens.accept('.managed')) return;
    tokens.expect('.unified');
    tokens.enclosed('(', ')', () => readCount(tokens, 'an identifier', Infinity));
  });
}

/** Reads `.align n`, if it is there. */
function readAlignment(tokens: Tokens): number {
  if (!tokens.accept('.align')) return 1;
  const bytes = readCount(tokens, 'an alignment');
  if (Number.isInteger(Math.log2(bytes))) return bytes;
  throw tokens.invalid(`the alignment ${bytes} is not a power of two`);
}

function readSpecifiers(tokens: Tokens): Specifiers {
  const early = readAlignment(tokens);
  if (!SPACES.includes(tokens.next.text)) throw tokens.expected('a state space');
  const space = tokens.take().text.slice(1) as Specifiers['space'];
  skipAttributes(tokens);
  const asked = Math.max(early, readAlignment(tokens));
  skipAttributes(tokens);
  const lanes = [2, 4].find((count) => tokens.accept(`.v${count}`)) ?? 1;
  const bits = TYPE_BITS.get(tokens.next.text);
  if (!bits) throw tokens.expected('a type');
  if (bits === 1 && (space !== 'reg' || lanes > 1)) {
    throw tokens.invalid('a predicate must be a scalar register');
  }
  const type = { name: tokens.take().text, bits };
  return { space, type, lanes, alignment: Math.max(asked, (lanes * bits) / 8) };
}

/** Reads `[2][3]`. The first extent is zero if it is left out. */
function readExtents(tokens: Tokens, { space }: Specifiers): number[] {
  const extents: number[] = [];
  while (tokens.accept('[')) {
    if (space === 'reg') throw tokens.invalid('a register cannot be an array');
    const extent = tokens.sees(']') ? 0 : readCount(tokens, 'an extent', MAX_VARIABLE_BYTES);
    if (extent === 0 && extents.length > 0) throw tokens.invalid('only one extent may be unknown');
    if (extents.push(extent) > MAX_DEPTH) {
      throw tokens.invalid(`an array has more than ${MAX_DEPTH} dimensions`);
    }
    tokens.expect(']');
  }
  return extents;
}

function registersFor(name: string, { type, lanes }: Specifiers): DeclaredRegister[] {
  const shared = { kind: 'register', bits: type.bits, type: type.name.slice(1) } as const;
  const suffixes = lanes === 1 ? [''] : ['.x', '.y', '.z', '.w'].slice(0, lanes);
  return suffixes.map((suffix) => ({ ...shared, name: name + suffix }));
}

const joined = (items: DeclaredRegister[]): Named =>
  items.length === 1 ? items[0] : { kind: 'vector', items };

function variableFor(name: Token, specifiers: Specifiers, extents: number[]): DeclaredVariable {
  const { space, type, lanes, alignment } = specifiers;
  const elementBytes = (lanes * type.bits) / 8;
  const bytes = extents.reduce((product, extent) => product * extent, elementBytes);
  if (bytes > MAX_VARIABLE_BYTES) {
    throw new InvalidPtx(name.line, `${quote(name.text)} is over ${MAX_VARIABLE_BYTES} bytes`);
  }
  return {
    kind: 'variable',
    name: name.text,
    space: space as Space,
    bytes,
    elementBytes,
    alignment,
    isExtern: false,
    initial: new Uint8Array(),
    relocations: [],
  };
}

/** Reads one parameter or result. That of a `.callprototype` may be named `_`. */
export function readParameter(tokens: Tokens, scope: Scope): (Variable | DeclaredRegister)[] {
  const specifiers = readSpecifiers(tokens);
  if (specifiers.space !== 'reg' && specifiers.space !== 'param') {
    throw tokens.invalid(`a parameter cannot be in .${specifiers.space}`);
  }
  // These describe what a pointer points to, and not the parameter.
  if (tokens.accept('.ptr')) {
    ['.global', '.const', '.shared', '.local'].some((space) => tokens.accept(space));
  }
  readAlignment(tokens);
  const name = tokens.sees('_') ? tokens.take() : tokens.expectKind('name', 'a name');
  const extents = readExtents(tokens, specifiers);
  const declare = (named: Named): void => {
    if (name.kind === 'name') scope.declare(name, named);
  };
  if (specifiers.space === 'reg') {
    const registers = registersFor(name.text, specifiers);
    declare(joined(registers));
    return registers;
  }
  const variable = variableFor(name, specifiers, extents);
  const what = OPAQUE_TYPES.get(specifiers.type.name);
  declare(what ? { kind: 'foreign', what } : variable);
  return [variable];
}

/** Skips `= { filter_mode = nearest, … }`. */
function skipOpaqueFields(tokens: Tokens): void {
  if (!tokens.accept('=')) return;
  tokens.enclosed('{', '}', () => {
    tokens.expectKind('name', 'a field');
    tokens.expect('=');
    tokens.expectKind(tokens.seesKind('name') ? 'name' : 'number', 'a value');
  });
}

/** Reads what follows a variable's name. */
function readVariable(
  tokens: Tokens,
  scope: Scope,
  name: Token,
  specifiers: Specifiers,
  isExtern: boolean,
): DeclaredVariable {
  const extents = readExtents(tokens, specifiers);
  const initializer = new Initializer(tokens, scope, specifiers.type);
  if (tokens.accept('=')) {
    if (isExtern || (specifiers.space !== 'global' && specifiers.space !== 'const')) {
      throw tokens.invalid(`${quote(name.text)} cannot have an initial value`);
    }
    const count = initializer.read(specifiers.lanes > 1 ? [...extents, specifiers.lanes] : extents);
    if (extents[0] === 0) extents[0] = count;
  }
  if (extents[0] === 0 && !isExtern) throw tokens.invalid(`${quote(name.text)} has no size`);
  const { bytes: initial, relocations } = initializer;
  return { ...variableFor(name, specifiers, extents), isExtern, initial, relocations };
}

/** Joins two declarations of a variable, of which one at least must be `.extern`. */
function redeclare(name: Token, earlier: Named, later: DeclaredVariable): void {
  if (earlier.kind !== 'variable' || !(earlier.isExtern || later.isExtern)) {
    throw declaredTwice(name);
  }
  const sizesDiffer = earlier.bytes > 0 && later.bytes > 0 && earlier.bytes !== later.bytes;
  if (earlier.space !== later.space || sizesDiffer) {
    throw new InvalidPtx(name.line, `${quote(name.text)} differs from its earlier declaration`);
  }
  const alignment = Math.max(earlier.alignment, later.alignment);
  Object.assign(earlier, later.isExtern ? {} : later, { alignment });
}

/** Reads a whole declaration. It adds the global and constant variables to `statics`. */
export function readDeclaration(
  tokens: Tokens,
  scope: Scope,
  statics: Variable[],
  isExtern = false,
): void {
  const specifiers = readSpecifiers(tokens);
  const { space } = specifiers;
  if (scope.depth === 0 && ['reg', 'local', 'param'].includes(space)) {
    throw tokens.invalid(`.${space} is declared outside a function`);
  }
  const what = OPAQUE_TYPES.get(specifiers.type.name);
  const listed = (variable: DeclaredVariable): Named => {
    if (space === 'global' || space === 'const') statics.push(variable);
    return variable;
  };
  tokens.list(() => {
    const name = tokens.expectKind('name', 'a name');
    const make = (text: string): Named => {
      if (what) return { kind: 'foreign', what };
      if (space === 'reg') return joined(registersFor(text, specifiers));
      return listed({ ...variableFor({ ...name, text }, specifiers, []), isExtern });
    };
    if (tokens.accept('<')) {
      scope.declareRange(name, { count: readCount(tokens, 'a count of names'), make });
      tokens.expect('>');
    } else if (what || space === 'reg') {
      readExtents(tokens, specifiers);
      if (what) skipOpaqueFields(tokens);
      scope.declare(name, make(name.text));
    } else {
      const variable = readVariable(tokens, scope, name, specifiers, isExtern);
      const earlier = scope.own(name.text);
      if (earlier) redeclare(name, earlier, variable);
      else scope.declare(name, listed(variable));
    }
  });
  tokens.expect(';');
}
