// Surrounds each instruction that the checker must hear of with others that tell it. A barrier is no
// instruction, so the emitters tell of those.
import type { DecodedFunction } from '../decode.js';
import type { Access, Check, Instruction, Operand, Routine } from '../ir.js';
import { elementCount } from '../patterns.js';
import { findChoices, type Choice } from './choices.js';
import { findLocalArrays } from './local-arrays.js';

const VOLATILE = ['volatile', 'relaxed', 'acquire', 'release', 'mmio'];
/** No other thread can write to these. */
const UNCHECKED_SPACES = ['const', 'param', 'param::entry', 'param::func'];

interface RoutineCheck {
  /** A routine in the namespace `checks`, which takes the same template arguments and operands. */
  readonly name: string;
  readonly header?: string;
  /** It comes afterwards, and also gets the results, before the operands. */
  readonly follows?: boolean;
}

const MATRICES = 'matrix-checks.h';

const ROUTINES: Readonly<Partial<Record<string, readonly RoutineCheck[]>>> = {
  'atomics::inShared': [{ name: 'atomicInShared' }],
  'atomics::inGlobal': [{ name: 'atomic' }],
  'atomics::inEither': [{ name: 'atomic' }],
  'copies::padded': [{ name: 'paddedCopy' }],
  'copies::bulk': [{ name: 'bulkCopy' }],
  'fragments::loadMatrix': [{ name: 'loadMatrix', header: MATRICES }],
  'fragments::storeMatrix': [{ name: 'storeMatrix', header: MATRICES }],
  'fragments::load': [{ name: 'loadFragment', header: MATRICES }],
  'fragments::store': [{ name: 'storeFragment', header: MATRICES }],
  'library::allocate': [{ name: 'allocated', follows: true }],
  'library::allocateAligned': [{ name: 'allocated', follows: true }],
  'mbarriers::initialize': [{ name: 'initializeMbarrier' }],
  'mbarriers::arrive': [{ name: 'arriveAtMbarrier' }],
  'mbarriers::test': [{ name: 'testMbarrier' }, { name: 'leaveMbarrier', follows: true }],
};

const has = ({ syntax }: Instruction, ...modifiers: string[]): boolean =>
  modifiers.some((modifier) => syntax?.modifiers.includes(modifier));

const isOneOf = ({ syntax }: Instruction, ...opcodes: string[]): boolean =>
  opcodes.includes(syntax?.opcode ?? '');

function call(
  { place, members }: Instruction,
  name: string,
  operands: readonly Operand[],
  header = 'routine-checks.h',
): Instruction {
  const operation: Routine = { kind: 'routine', name: `checks::${name}`, header };
  return { operation, results: [], operands, members, place };
}

function fenceFor(instruction: Instruction): Instruction {
  const scope = has(instruction, 'cta', 'cluster') ? 'Block' : 'Device';
  return call(instruction, `fence<checks::Scope::${scope}>`, []);
}

/** An access that releases counts as a fence before it, and one that acquires as a fence after it. */
function withFences(instruction: Instruction, checked: Instruction[]): Instruction[] {
  const fenceIf = (order: string): Instruction[] =>
    has(instruction, order, 'acq_rel') ? [fenceFor(instruction)] : [];
  return [...fenceIf('release'), ...checked, ...fenceIf('acquire')];
}

function useOf(instruction: Instruction, { kind, space }: Access): Check['use'] {
  const use = kind === 'load' ? 'Read' : 'Write';
  if (has(instruction, ...VOLATILE)) return `Volatile${use}`;
  // CUB's merges and guarded exchanges read slots of their own storage that they then ignore.
  return use === 'Read' && space === 'shared' && instruction.syntax?.isInCub ? 'ReadAhead' : use;
}

function checkRoutine(instruction: Instruction, { name }: Routine): Instruction[] {
  const { results, operands } = instruction;
  const [key] = name.split('<');
  const checked = [instruction];
  for (const check of ROUTINES[key] ?? []) {
    const callee = check.name + name.slice(key.length);
    if (check.follows) checked.push(call(instruction, callee, [...results, ...operands]));
    else checked.unshift(call(instruction, callee, operands, check.header));
  }
  return checked;
}

export function instrument(decoded: DecodedFunction): void {
  const arrayOf = findLocalArrays(decoded);

  const checkOf = (instruction: Instruction, access: Access): Instruction => {
    const { operands, place } = instruction;
    const array = access.space === 'shared' ? undefined : arrayOf(operands[0]);
    const operation: Check = {
      kind: 'check',
      use: useOf(instruction, access),
      space: access.space === 'generic' && has(instruction, 'global') ? 'global' : access.space,
      offset: access.offset,
      bytes: access.bytes,
      count: elementCount(instruction),
      array,
    };
    // Only one thread uses local memory, so what it stores there does not matter.
    const [address, ...values] = operands;
    const others = array ? [decoded.frame] : access.space === 'local' ? [] : values;
    return { operation, results: [], operands: [address, ...others], place };
  };

  const choices = findChoices(decoded);
  const beforeSelects = new Map<Instruction, Instruction[]>();

  const checkAtSelect = (load: Instruction, check: Check, { select, when }: Choice): void => {
    const space = check.space === 'shared' ? 'Shared' : 'Global';
    const form = [`checks::Space::${space}`, check.bytes, check.offset, when].join(', ');
    const read = call(load, `readIf<${form}>`, [load.operands[0], select.operands[0]]);
    beforeSelects.set(select, [...(beforeSelects.get(select) ?? []), read]);
  };

  const expand = (instruction: Instruction): Instruction[] => {
    const { operation, members } = instruction;
    if (operation.kind === 'load' || operation.kind === 'store') {
      // The others are the translator's own, which pass arguments.
      const isTheKernels = isOneOf(instruction, 'ld', 'ldu', 'st', 'cp');
      if (!isTheKernels || has(instruction, ...UNCHECKED_SPACES)) return [instruction];
      const told = checkOf(instruction, operation);
      const check = told.operation as Check;
      const choice = choices.get(instruction);
      if (choice && check.use === 'Read' && ['shared', 'global'].includes(check.space)) {
        checkAtSelect(instruction, check, choice);
        return [instruction];
      }
      return withFences(instruction, [told, instruction]);
    }
    if (operation.kind === 'meet' && members) return [call(instruction, 'syncWarp', [members])];
    if (operation.kind !== 'routine')
      return [...(beforeSelects.get(instruction) ?? []), instruction];
    if (isOneOf(instruction, 'fence', 'membar') && !has(instruction, 'proxy')) {
      return [fenceFor(instruction), instruction];
    }
    const checked = checkRoutine(instruction, operation);
    return isOneOf(instruction, 'atom', 'red') ? withFences(instruction, checked) : checked;
  };

  for (const block of decoded.blocks) block.instructions = block.instructions.flatMap(expand);
}
