// The intermediate representation: basic blocks of simple instructions on virtual registers. It
// describes one thread. A register may be assigned more than once, as in PTX.
import type { FunctionSyntax, InstructionSyntax, Variable } from './syntax/tree.js';

/**
 * How an operation sees a value. A narrow integer lives in the low bits of a 32-bit register, and
 * reaches the operation extended to 32 bits. Halves and smaller floats travel as integers.
 */
export type Type =
  'pred' | 'u8' | 's8' | 'u16' | 's16' | 'u32' | 's32' | 'u64' | 's64' | 'f32' | 'f64';

/** The bits in a register. */
export type Width = 1 | 32 | 64;

export const widthOf = (type: Type): Width => (type === 'pred' ? 1 : type.endsWith('64') ? 64 : 32);

export interface Register {
  readonly kind: 'register';
  /** As the PTX has it. Two registers may have the same name. */
  readonly name: string;
  readonly width: Width;
}

export interface Constant {
  readonly kind: 'constant';
  /** The value's bits, which are never negative. */
  readonly value: bigint;
  readonly width: Width;
}

export type SpecialName =
  | `${'tid' | 'ntid' | 'ctaid' | 'nctaid'}.${'x' | 'y' | 'z'}`
  | 'laneid'
  /** The thread's number within its block. */
  | 'thread'
  /** How many threads voted true at the barrier that the thread has just left. */
  | 'tally'
  /** The generic addresses of shared address 0, the thread's local memory and the arguments. */
  | 'sharedBase'
  | 'localBase'
  | 'arguments'
  | 'staticSharedBytes'
  | 'dynamicSharedBytes';

export interface Special {
  readonly kind: 'special';
  readonly name: SpecialName;
  readonly width: Width;
}

/** The address of a variable in global, constant or shared memory. */
export interface Address {
  readonly kind: 'address';
  readonly variable: Variable;
  readonly width: Width;
}

export type Operand = Register | Constant | Special | Address;

export const register = (name: string, width: Width): Register => ({
  kind: 'register',
  name,
  width,
});

export function constant(value: bigint | number, width: Width = 32): Constant {
  return { kind: 'constant', value: BigInt.asUintN(width, BigInt(value)), width };
}

export function special(name: SpecialName): Special {
  const isAddress = name === 'sharedBase' || name === 'localBase' || name === 'arguments';
  return { kind: 'special', name, width: isAddress ? 64 : 32 };
}

/** The operations that the passes understand. instructions/primitives.ts has them. */
export type Primitive =
  | 'move'
  | 'select'
  | 'add'
  | 'sub'
  | 'mul'
  | 'shl'
  | 'shr'
  | 'and'
  | 'or'
  | 'xor'
  | 'not'
  | 'extend'
  | 'truncate'
  | 'eq'
  | 'ne'
  | 'lt'
  | 'le'
  | 'gt'
  | 'ge';

/** A function of its operands alone. It also runs on the garbage in idle lanes, and must not trap. */
export interface Compute {
  readonly kind: 'compute';
  /** Two operations with one name must have the same code and types. */
  readonly name: string;
  readonly operands: readonly Type[];
  /** A 'pred' result is a C++ comparison. Only primitives take 'pred' operands. */
  readonly result: Type;
  /** A C++ expression. Each operand is safe to repeat, and needs no brackets. */
  readonly code: (...operands: string[]) => string;
  /**
   * The code also compiles for vectors with equal numbers of lanes, and gives the same bits there.
   * Other code is called for one lane at a time.
   */
  readonly isVector: boolean;
  /** The file in prelude/ptx that the code needs, besides vectors.h. */
  readonly header?: string;
  readonly primitive?: Primitive;
}

/** The operands are an address and, for a store, the elements. A load's results are the elements. */
export interface Access {
  readonly kind: 'load' | 'store';
  /** Addresses in shared memory have 32 bits. All others are the host's own. */
  readonly space: 'shared' | 'local' | 'generic';
  readonly offset: number;
  /** The size of each element. */
  readonly bytes: 1 | 2 | 4 | 8;
  readonly isSigned: boolean;
  /** Another thread may be using the address: the access is volatile, relaxed or stronger. */
  readonly isVolatile: boolean;
}

/** Reads the kernel's arguments, at an offset that is known. */
export interface Argument {
  readonly kind: 'argument';
  readonly offset: number;
  readonly bytes: 1 | 2 | 4 | 8;
  readonly isSigned: boolean;
}

/**
 * Calls `void name(Work* work, u32 lanes, const Lanes* operands, Lanes* results)` for all the active
 * lanes at once. prelude/ptx/routines.h has the rules.
 */
export interface Routine {
  readonly kind: 'routine';
  /** A C++ function, with any template arguments. */
  readonly name: string;
  readonly header: string;
  /** A loop that tests its result may be waiting for another thread. */
  readonly polls?: boolean;
  /** Its operands are an address, the value expected there and a new one. It gives the value found. */
  readonly comparesAndSwaps?: boolean;
  /** It is a fence or a pause, with which a loop may wait through plain loads. */
  readonly pauses?: boolean;
  /** Lanes that name the same members get the same results. */
  readonly isUniform?: boolean;
}

/** The operands are the value, the lane or distance, and the clamp. The results are a value and a flag. */
export interface Shuffle {
  readonly kind: 'shuffle';
  readonly mode: 'up' | 'down' | 'bfly' | 'idx';
}

/** A call is the last instruction of its block. */
export interface Call {
  readonly kind: 'call';
  /** If this is absent, the operand is the function's address. */
  readonly callee?: FunctionSyntax;
  /** Where the arguments are in the caller's frame, and where the results go. */
  readonly arguments: readonly Slot[];
  readonly results: readonly Slot[];
}

export interface Slot {
  readonly offset: number;
  readonly bytes: number;
}

/** Where an array lies in its function's frame, or in the shared window. Its name may be empty. */
export interface NamedArray extends Slot {
  readonly name: string;
}

/**
 * Tells the checker of the load or the store that follows. The operands are its address, and then the
 * frame if there is an array, or else the elements of a store.
 */
export interface Check extends Pick<Access, 'offset' | 'bytes'> {
  readonly kind: 'check';
  readonly use: `${'' | 'Volatile'}${'Read' | 'Write'}` | 'ReadAhead';
  readonly space: Access['space'] | 'global';
  /** The number of elements. */
  readonly count: number;
  /** The local array that the address comes from. */
  readonly array?: NamedArray;
}

export type Operation =
  | Compute
  | Access
  | Argument
  | Routine
  | Shuffle
  | Call
  | Check
  /** Gives the mask of the lanes that are here, and whose operand is true. */
  | { readonly kind: 'ballot' }
  /** Only waits for the members. */
  | { readonly kind: 'meet' }
  /** Refuses the kernel, unless it has results that nothing reads. */
  | { readonly kind: 'unsupported'; readonly what: string };

export interface Instruction {
  readonly operation: Operation;
  readonly results: readonly Register[];
  readonly operands: readonly Operand[];
  /** The mask of the lanes that must all arrive first. This makes the instruction a collective. */
  readonly members?: Operand;
  /** Where a fault here is reported. */
  readonly place: string;
  /** What it was decoded from, if anything. */
  readonly syntax?: InstructionSyntax;
}

export interface Barrier {
  readonly kind: 'barrier';
  readonly id: Operand;
  /** How many threads take part. If this is absent, all do that have not exited. */
  readonly count?: Operand;
  readonly vote?: Operand;
  /** This is false for `bar.arrive`. */
  readonly waits: boolean;
  readonly place: string;
}

export type Terminator =
  | { readonly kind: 'jump' }
  /** The first successor is for true. */
  | { readonly kind: 'branch'; readonly condition: Operand }
  | Barrier
  /** Other warps should run now, since this loop walks memory in step with theirs. */
  | { readonly kind: 'interleave' }
  /** This loop may be waiting for another thread. After `patience` turns, other lanes go first. */
  | { readonly kind: 'yield'; readonly patience: number }
  | { readonly kind: 'fault'; readonly reason: string; readonly place: string }
  | { readonly kind: 'return' }
  | { readonly kind: 'exit' };

export interface Block {
  instructions: Instruction[];
  terminator: Terminator;
  successors: Block[];
}

export const newBlock = (): Block => ({
  instructions: [],
  terminator: { kind: 'exit' },
  successors: [],
});

/** Ends a block. */
export function terminate(block: Block, terminator: Terminator, ...successors: Block[]): void {
  block.terminator = terminator;
  block.successors = successors;
}

export function operandsOf({ operands, members }: Instruction): readonly Operand[] {
  return members ? [...operands, members] : operands;
}

export function operandsOfTerminator(terminator: Terminator): Operand[] {
  if (terminator.kind === 'branch') return [terminator.condition];
  if (terminator.kind !== 'barrier') return [];
  return [terminator.id, terminator.count, terminator.vote].filter((each) => each !== undefined);
}

export const isRegister = (operand: Operand): operand is Register => operand.kind === 'register';

/** Whether the instruction can go if nothing reads its results. */
export function isPure({ operation, results, members }: Instruction): boolean {
  switch (operation.kind) {
    case 'compute':
    case 'argument':
      return true;
    case 'load':
      return !operation.isVolatile;
    case 'ballot':
      return members === undefined;
    case 'unsupported':
      return results.length > 0;
    default:
      return false;
  }
}

/** Lanes that go to such a block never wait there: they leave at once. */
export function isEnd({ instructions, terminator }: Block): boolean {
  return instructions.length === 0 && (terminator.kind === 'exit' || terminator.kind === 'fault');
}

/** Whether the block has a barrier or a collective. */
export function synchronises({ instructions, terminator }: Block): boolean {
  return terminator.kind === 'barrier' || instructions.some(({ members }) => members);
}

/** Copies an instruction with other operands. `map` must give a register for a register. */
export function mapInstruction(
  instruction: Instruction,
  map: (operand: Operand) => Operand,
): Instruction {
  const { results, operands, members } = instruction;
  return {
    ...instruction,
    results: results.map(map) as Register[],
    operands: operands.map(map),
    members: members && map(members),
  };
}

export function mapTerminator(
  terminator: Terminator,
  map: (operand: Operand) => Operand,
): Terminator {
  if (terminator.kind === 'branch') return { ...terminator, condition: map(terminator.condition) };
  if (terminator.kind !== 'barrier') return terminator;
  const { id, count, vote } = terminator;
  return { ...terminator, id: map(id), count: count && map(count), vote: vote && map(vote) };
}
