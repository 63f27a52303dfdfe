// atom and red.
import { type Operand, type Register, register } from '../../ir.js';
import type { OperandSyntax } from '../../syntax/tree.js';
import { bitsOf, type Decoders, type Statement, widthFor } from '../statement.js';
import {
  addressAt,
  globalOrShared,
  routinesOf,
  SCOPES,
  SEMANTICS,
  skipCacheHint,
} from './routine.js';

const routine = routinesOf('atomics');

/** The C++ change for each PTX type that an operation takes. */
type Changes = Readonly<Partial<Record<string, string>>>;

const onIntegers = (change: string, ...types: string[]): Changes =>
  Object.fromEntries(types.map((type) => [type, `${change}<${type.replace('b', 'u')}>`]));

const onHalves = (combine: string): Changes => ({
  f16: `OnHalves<F16, u16, ${combine}>`,
  f16x2: `OnHalves<F16, u32, ${combine}>`,
  bf16: `OnHalves<Bf16, u16, ${combine}>`,
  bf16x2: `OnHalves<Bf16, u32, ${combine}>`,
});

const OPERATIONS: Readonly<Record<string, Changes>> = {
  and: onIntegers('And', 'b32', 'b64'),
  or: onIntegers('Or', 'b32', 'b64'),
  xor: onIntegers('Xor', 'b32', 'b64'),
  exch: onIntegers('Exchange', 'b32', 'b64', 'b128'),
  cas: onIntegers('CompareAndSwap', 'b16', 'b32', 'b64', 'b128'),
  inc: onIntegers('Increment', 'u32'),
  dec: onIntegers('Decrement', 'u32'),
  min: onIntegers('Min', 'u32', 's32', 'u64', 's64'),
  max: onIntegers('Max', 'u32', 's32', 'u64', 's64'),
  add: {
    ...onIntegers('Add', 'u32', 'u64'),
    s32: 'Add<u32>',
    f32: 'AddFlushingInGlobal',
    f64: 'AddFloat<f64, u64>',
  },
};

/** The changes that `.noftz` chooses. */
const UNFLUSHED: Readonly<Partial<Record<string, Changes>>> = {
  add: { ...onHalves('atomics::sum'), f32: 'AddFloat<f32, u32>' },
  min: onHalves('minimum<f32>'),
  max: onHalves('maximum<f32>'),
};

const SPACES = { shared: 'inShared', global: 'inGlobal', generic: 'inEither' };

function partsOfWide(statement: Statement, operand: OperandSyntax): Register[] {
  if (operand.kind === 'sink') return [register('sink', 64), register('sink', 64)];
  if (operand.kind === 'register' && operand.bits === 128) {
    return statement.builder.partsOf(operand);
  }
  throw statement.invalid('needs a register of 128 bits');
}

function decode(statement: Statement, returns: boolean): void {
  // Every atomic in global memory both acquires and releases, for the whole system.
  statement.option(...SEMANTICS);
  statement.option(...SCOPES);
  skipCacheHint(statement);
  const space = globalOrShared(statement);
  const operation = statement.choice(...Object.keys(OPERATIONS));
  const changes = (statement.flag('noftz') ? UNFLUSHED : OPERATIONS)[operation] ?? {};
  const type = statement.choice(...Object.keys(changes));
  const count = Number(statement.option('v2', 'v4', 'v8')?.[1] ?? 1);
  const bits = bitsOf(type);
  statement.refuseOtherModifiers();

  const first = returns ? 1 : 0;
  const location = statement.location(first, space);
  const values = (operation === 'cas' ? [1, 2] : [1]).map((after) =>
    statement.items(first + after, count),
  );
  const targets = returns ? statement.items(0) : [];
  const isDiscarded = targets.every(({ kind }) => kind === 'sink');
  if (!isDiscarded) statement.items(0, count);

  // Each element of a vector is atomic alone. Its target may be another element's source.
  const update = routine(`${SPACES[space]}<atomics::${changes[type] ?? ''}>`, {
    polls: returns,
    comparesAndSwaps: operation === 'cas' && bits < 128,
  });
  const olds = Array.from({ length: count }, (_, element) => {
    const old = Array.from({ length: bits === 128 ? 2 : 1 }, () => register('old', widthFor(bits)));
    const operands = values.flatMap<Operand>((items) =>
      bits === 128
        ? partsOfWide(statement, items[element])
        : statement.source(items[element], type),
    );
    const address = addressAt(statement, location, (element * bits) / 8);
    statement.emit(update, old, [address, ...operands]);
    return old;
  }).flat();
  if (isDiscarded) return;
  targets
    .flatMap((item) => (bits === 128 ? partsOfWide(statement, item) : statement.target(item, type)))
    .forEach((target, part) => {
      statement.copy(target, olds[part]);
    });
}

export const ATOMICS: Decoders = {
  atom: (statement) => {
    decode(statement, true);
  },
  red: (statement) => {
    decode(statement, false);
  },
};
