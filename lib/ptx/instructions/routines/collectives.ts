// match, redux and elect.
import {
  constant,
  type Operand,
  type Register,
  register,
  type Routine,
  special,
} from '../../ir.js';
import { compare } from '../primitives.js';
import type { Decoders, Statement } from '../statement.js';
import { routinesOf } from './routine.js';

const routine = routinesOf('collectives');

/** The members are the instruction's last operand, and the routine's first. */
function emit(statement: Statement, call: Routine, result: Register, ...values: Operand[]): void {
  statement.choice('sync');
  const members = statement.source(values.length + 1, 'b32');
  statement.emit(call, [result], [members, ...values], members);
}

const ARITHMETIC = ['u32', 's32'];
const REDUCTIONS: Readonly<Record<string, { change: string; types: string[] }>> = {
  add: { change: 'Add', types: ARITHMETIC },
  min: { change: 'Min', types: ARITHMETIC },
  max: { change: 'Max', types: ARITHMETIC },
  and: { change: 'And', types: ['b32'] },
  or: { change: 'Or', types: ['b32'] },
  xor: { change: 'Xor', types: ['b32'] },
};

export const COLLECTIVES: Decoders = {
  match(statement) {
    const isAll = statement.choice('any', 'all') === 'all';
    const type = statement.choice('b32', 'b64');
    const targets = statement.items(0, isAll ? undefined : 1);
    if (targets.length > 2) throw statement.invalid('has too many results');
    const mask = statement.target(targets[0], 'b32');
    const name = `${isAll ? 'matchAll' : 'matchAny'}<${type.replace('b', 'u')}>`;
    emit(statement, routine(name, { isUniform: isAll }), mask, statement.source(1, type));
    if (targets.length === 1) return;
    statement.assign(statement.target(targets[1], 'pred'), compare('ne', 'u32'), mask, constant(0));
  },
  redux(statement) {
    const { change, types } = REDUCTIONS[statement.choice(...Object.keys(REDUCTIONS))];
    const type = statement.choice(...types);
    const isSigned = type === 's32' && change !== 'Add';
    const name = `reduce<atomics::${change}<${isSigned ? 's32' : 'u32'}>>`;
    const call = routine(name, { isUniform: true });
    emit(statement, call, statement.target(0, type), statement.source(1, type));
  },
  elect(statement) {
    const [lane, isLeader] = statement.items(0, 2);
    const leader = register('leader', 32);
    emit(statement, routine('elect', { isUniform: true }), leader);
    statement.copy(statement.target(lane, 'b32'), leader);
    const isEqual = compare('eq', 'u32');
    statement.assign(statement.target(isLeader, 'pred'), isEqual, leader, special('laneid'));
  },
};
