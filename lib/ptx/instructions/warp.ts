// Shuffles and votes.
import { constant, type Operand, register } from '../ir.js';
import { and, compare, not, or } from './primitives.js';
import type { Decoders, Statement } from './statement.js';

function shfl(s: Statement): void {
  s.choice('sync');
  const mode = s.choice('up', 'down', 'bfly', 'idx');
  const type = s.choice('b32');
  const targets = s.items(0);
  if (targets.length > 2) throw s.invalid('has too many destinations');
  const isInRange = targets.length > 1 ? s.target(targets[1], 'pred') : register('sink', 1);
  const operands = [1, 2, 3].map((at) => s.source(at, type));
  const results = [s.target(targets[0], type), isInRange];
  s.emit({ kind: 'shuffle', mode }, results, operands, s.source(4, type));
}

/** Every vote is made of ballots among the members. */
function vote(s: Statement): void {
  s.choice('sync');
  const mode = s.choice('all', 'any', 'uni', 'ballot');
  const target = s.target(0, s.choice(mode === 'ballot' ? 'b32' : 'pred'));
  const [predicate, members] = [s.source(1, 'pred'), s.source(2, 'b32')];
  const ballot = (votes: Operand): Operand => {
    const lanes = register('t', 32);
    s.emit({ kind: 'ballot' }, [lanes], [votes], members);
    return s.compute(and(32), lanes, members);
  };
  const none = (votes: Operand): Operand =>
    s.compute(compare('eq', 'u32'), ballot(votes), constant(0));
  const all = (): Operand => none(s.compute(not(1), predicate));
  const outcomes = {
    ballot: () => ballot(predicate),
    all,
    any: () => s.compute(not(1), none(predicate)),
    uni: () => s.compute(or(1), all(), none(predicate)),
  };
  s.copy(target, outcomes[mode]());
}

export const WARP: Decoders = {
  shfl,
  vote,
  activemask(s) {
    s.emit({ kind: 'ballot' }, [s.target(0, s.choice('b32'))], [constant(1, 1)]);
  },
  'bar.warp.sync'(s) {
    s.emit({ kind: 'meet' }, [], [], s.source(0, 'b32'));
  },
};
