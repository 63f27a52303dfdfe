// mbarrier.
import { constant, type Operand, type Register, register } from '../../ir.js';
import { sub } from '../primitives.js';
import type { Decoders, Statement } from '../statement.js';
import { routinesOf, SHARED_SPACES } from './routine.js';

const routine = routinesOf('mbarriers');

const [NONE, ONE] = [constant(0), constant(1)];

/** Takes the modifiers that are left, and gives the host's address for the barrier. */
function barrierAt(statement: Statement, which: number): Operand {
  // All of a barrier's threads share an OS thread, so every access is already in order.
  statement.option('relaxed', 'acquire', 'release');
  statement.option('cta', 'cluster');
  statement.choice('b64');
  const space = statement.option(...SHARED_SPACES) ? 'shared' : 'generic';
  statement.refuseOtherModifiers();
  return statement.hostAddress(which, space);
}

interface Arrival {
  readonly barrier: Operand;
  readonly arrivals?: Operand;
  readonly transactions?: Operand;
  readonly drops?: boolean;
  readonly state?: Register;
}

function emitArrival(statement: Statement, arrival: Arrival): void {
  const { barrier, arrivals = NONE, transactions = NONE, drops = false } = arrival;
  const state = arrival.state ?? register('state', 64);
  statement.emit(routine(`arrive<${String(drops)}>`), [state], [barrier, arrivals, transactions]);
}

const arrive = (drops: boolean) => (statement: Statement) => {
  const expects = statement.option('expect_tx', 'noComplete') === 'expect_tx';
  const barrier = barrierAt(statement, 1);
  const count = expects || statement.operandCount > 2 ? statement.source(2, 'u32') : ONE;
  const counts = expects ? { arrivals: ONE, transactions: count } : { arrivals: count };
  emitArrival(statement, { barrier, ...counts, drops, state: statement.target(0, 'b64') });
};

const wait = (takesTimeLimit: boolean) => (statement: Statement) => {
  const type = statement.flag('parity') ? 'u32' : 'u64';
  const operands = [barrierAt(statement, 1), statement.source(2, type)];
  // A wait may give up before its time limit, and these give up at once.
  if (takesTimeLimit && statement.operandCount > 3) statement.source(3, 'u32');
  const test = routine(`test<${type}>`, { polls: true });
  statement.emit(test, [statement.target(0, 'pred')], operands);
};

export const MBARRIERS: Decoders = {
  'mbarrier.init'(statement) {
    const operands = [barrierAt(statement, 0), statement.source(1, 'u32')];
    statement.emit(routine('initialize'), [], operands);
  },
  // A barrier holds nothing but its own bits, so there is nothing to release.
  'mbarrier.inval'(statement) {
    barrierAt(statement, 0);
  },
  'mbarrier.arrive': arrive(false),
  'mbarrier.arrive_drop': arrive(true),
  'mbarrier.expect_tx'(statement) {
    const barrier = barrierAt(statement, 0);
    emitArrival(statement, { barrier, transactions: statement.source(1, 'u32') });
  },
  'mbarrier.complete_tx'(statement) {
    const barrier = barrierAt(statement, 0);
    const transactions = statement.compute(sub(32), NONE, statement.source(1, 'u32'));
    emitArrival(statement, { barrier, transactions });
  },
  'mbarrier.test_wait': wait(false),
  'mbarrier.try_wait': wait(true),
  'mbarrier.pending_count'(statement) {
    const state = statement.source(1, statement.choice('b64'));
    statement.emit(routine('pendingCount'), [statement.target(0, 'u32')], [state]);
  },
  // The copies are already done. Without .noinc, the arrival only undoes its own increment.
  'cp.async.mbarrier.arrive'(statement) {
    const arrives = statement.flag('noinc');
    const barrier = barrierAt(statement, 0);
    if (arrives) emitArrival(statement, { barrier, arrivals: ONE });
  },
};
