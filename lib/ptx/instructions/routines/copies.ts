// cp.async. Every copy is done at once, so there is never anything to wait for.
import { constant, type Operand, register } from '../../ir.js';
import { select } from '../primitives.js';
import type { Decoders, Location, Statement } from '../statement.js';
import { addressAt, routinesOf, SHARED_SPACES, skipCacheHint } from './routine.js';

const routine = routinesOf('copies');

/** The fourth operand is either that count, or a predicate that says to read nothing. */
function bytesToRead(statement: Statement, bytes: number): Operand {
  const operand = statement.operand(3);
  const isPredicate = operand.kind === 'not' || (operand.kind === 'register' && operand.bits === 1);
  if (!isPredicate) return statement.source(3, 'u32');
  return statement.compute(select(32), statement.source(3, 'pred'), constant(0), constant(bytes));
}

function copyWhole(statement: Statement, to: Location, from: Location, bytes: number): void {
  const words = Array.from({ length: bytes / 4 }, () => register('copied', 32));
  const access = { bytes: 4, isSigned: false, isVolatile: false } as const;
  const load = { ...access, kind: 'load', space: 'generic', offset: from.offset } as const;
  const store = { ...access, kind: 'store', space: 'shared', offset: to.offset } as const;
  statement.emit(load, words, [from.base]);
  statement.emit(store, [], [to.base, ...words]);
}

function copy(statement: Statement): void {
  statement.choice('ca', 'cg');
  statement.choice('shared', 'shared::cta');
  statement.choice('global');
  statement.option('L2::64B', 'L2::128B', 'L2::256B');
  const operandCount = skipCacheHint(statement);
  statement.refuseOtherModifiers();

  const [to, from] = [statement.location(0, 'shared'), statement.location(1, 'global')];
  const bytes = statement.literal(2);
  if (![4, 8, 16].includes(bytes)) throw statement.invalid('can copy only 4, 8 or 16 bytes');
  const read = operandCount > 3 ? bytesToRead(statement, bytes) : constant(bytes);
  if (read.kind === 'constant' && read.value === BigInt(bytes)) {
    copyWhole(statement, to, from, bytes);
  } else {
    const addresses = [to, from].map((location) => addressAt(statement, location));
    statement.emit(routine(`padded<${bytes}>`), [], [...addresses, read]);
  }
}

function bulkCopy(statement: Statement): void {
  const [to, from] = [0, 1].map(() =>
    statement.choice('global', ...SHARED_SPACES) === 'global' ? 'global' : 'shared',
  );
  // A copy within shared memory must go to another block.
  if (to === from) throw statement.unsupported();
  const hasBarrier = to === 'shared';
  statement.choice(hasBarrier ? 'mbarrier::complete_tx::bytes' : 'bulk_group');
  statement.option('weak');
  skipCacheHint(statement);
  statement.refuseOtherModifiers();

  const operands = [
    statement.hostAddress(0, to),
    statement.hostAddress(1, from),
    statement.source(2, 'u32'),
    ...(hasBarrier ? [statement.hostAddress(3, 'shared')] : []),
  ];
  statement.emit(routine(`bulk<${String(hasBarrier)}>`), [], operands);
}

const nothing = (): void => undefined;

export const COPIES: Decoders = {
  'cp.async': copy,
  'cp.async.commit_group': nothing,
  'cp.async.wait_all': nothing,
  'cp.async.wait_group'(statement) {
    statement.literal(0);
  },
  'cp.async.bulk': bulkCopy,
  'cp.async.bulk.commit_group': nothing,
  'cp.async.bulk.wait_group'(statement) {
    statement.option('read');
    statement.literal(0);
  },
  'cp.async.bulk.prefetch.L2'(statement) {
    statement.choice('global');
    skipCacheHint(statement);
    statement.refuseOtherModifiers();
    statement.location(0, 'global');
    statement.source(1, 'u32');
  },
};
