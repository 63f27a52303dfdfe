// Branches, the ends of a thread, and barriers.
import { constant, type Operand, special } from '../ir.js';
import { compare, not } from './primitives.js';
import type { Decoders, Statement } from './statement.js';

function bra(s: Statement): void {
  s.flag('uni');
  const label = s.operand(0);
  if (label.kind !== 'label') throw s.invalid('needs a label');
  s.builder.end({ kind: 'jump' }, s.builder.blockAt(label));
}

function brx(s: Statement): void {
  const { builder } = s;
  s.flag('uni');
  const [index, targets] = [s.source(0, 'u32'), s.operand(1)];
  if (targets.kind !== 'targets') throw s.invalid('needs a list of .branchtargets');
  targets.labels.forEach((label, at) => {
    const condition = s.compute(compare('eq', 'u32'), index, constant(at));
    builder.continueAfter({ kind: 'branch', condition }, builder.blockAt(label));
  });
  const reason = 'it branched past the end of a table';
  builder.end({ kind: 'fault', reason, place: builder.place });
}

const fault = (reason: string) => (s: Statement) => {
  s.builder.end({ kind: 'fault', reason, place: s.builder.place });
};

/** Reads the barrier's number, and the count of threads if that comes before operand `end`. */
function arrive(s: Statement, first: number, end: number, waits: boolean, vote?: Operand): void {
  const id = s.source(first, 'u32');
  const count = end > first + 1 || !waits ? s.source(first + 1, 'u32') : undefined;
  // To the checker, a barrier that two calls lead to is two barriers.
  const place = s.syntax.ownLines?.join(', inlined at ') ?? s.builder.place;
  s.builder.continueAfter({ kind: 'barrier', id, count, vote, waits, place });
}

/** All three reductions count votes: `and` holds if no thread voted against. */
function reduce(s: Statement): void {
  const reduction = s.choice('popc', 'and', 'or');
  const target = s.target(0, s.choice(reduction === 'popc' ? 'u32' : 'pred'));
  const last = s.operandCount > 3 ? 3 : 2;
  const vote = s.source(last, 'pred');
  arrive(s, 1, last, true, reduction === 'and' ? s.compute(not(1), vote) : vote);
  const tally = special('tally');
  if (reduction === 'popc') s.copy(target, tally);
  else s.assign(target, compare(reduction === 'and' ? 'eq' : 'ne', 'u32'), tally, constant(0));
}

function barrier(s: Statement): void {
  s.flag('cta');
  s.flag('aligned');
  const action = s.choice('sync', 'arrive', 'red');
  if (action === 'red') reduce(s);
  else arrive(s, 0, s.operandCount, action === 'sync');
}

export const CONTROL: Decoders = {
  bra,
  'brx.idx': brx,
  ret(s) {
    s.flag('uni');
    s.builder.end({ kind: 'return' });
  },
  exit(s) {
    s.builder.end({ kind: 'exit' });
  },
  trap: fault('it called __trap()'),
  brkpt: fault('it reached a breakpoint'),
  bar: barrier,
  barrier,
};
