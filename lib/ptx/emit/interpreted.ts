// Writes a kernel as a table of steps for prelude/ptx/interpreter.h, with one handler for each kind of
// instruction. A table costs the C++ compiler next to nothing, however long the kernel is.
import type { Value } from '../affine.js';
import { lookUp, obtain } from '../graph.js';
import { move } from '../instructions/primitives.js';
import { type Block, type Instruction, type Operand, register } from '../ir.js';
import type { Kernel } from '../kernel.js';
import { elementType } from './access.js';
import { Frame } from './frame.js';
import { GangWriter, partType } from './gang-writer.js';
import { writeInstruction } from './instruction.js';
import type { ModuleText, Sites } from './module-text.js';
import { quote } from './text.js';

/** A step starts with its handler, its site and its offset. The slots of its registers follow. */
const HEADER_WORDS = 3;

/** In a handler, every operand is varying, and lies in the warp's frame. */
class HandlerWriter extends GangWriter {
  readonly blend = 'selectForStore';
  readonly hasQuickChecks = false;
  readonly slots: Operand[] = [];

  valueOf = (): Value => 'varying';
  resultOf = (): Value => 'varying';
  mustBlend = (): boolean => true;
  isPadded = (): boolean => false;
  offsetOf = (): string => '(s32)step[2]';
  siteOf = (): string => 'step[1]';

  nameOf(operand: Operand): string {
    return `(*(u32*)s${this.slots.indexOf(operand)})`;
  }

  partOf(operand: Operand, index: number): string {
    return `((${partType(operand.width)}*)s${this.slots.indexOf(operand)})[${index}]`;
  }

  blame(): void {
    this.write('work->trail.site = step[1]; work->trail.lanes = m;');
  }
}

type Word = number | string | Block;

class TableWriter {
  readonly words: Word[] = [];
  readonly starts = new Map<Block, number>();
  readonly #handlers = new Map<string, string>();

  constructor(
    readonly kernel: Kernel,
    readonly module: ModuleText,
    readonly sites: Sites,
    readonly frame: Frame,
  ) {}

  writeBlock(block: Block): void {
    this.starts.set(block, this.words.length);
    this.frame.visit(block, (instruction) => {
      this.#writeInstruction(instruction);
    });
    this.#writeTerminator(block);
  }

  #writeInstruction(instruction: Instruction): void {
    const { operation, operands, results, members } = instruction;
    const { frame } = this;
    const slotOf = (operand: Operand): Word => frame.slotOf(operand);
    if (operation.kind === 'argument') {
      const [{ width }] = results;
      const read = `(u${width})read<${elementType(operation)}>(launch.arguments + ${operation.offset})`;
      this.#writeMove(results[0], slotOf(results[0]), frame.invariant(read, width));
    } else if (members === undefined) {
      this.words.push(...this.#stepFor(instruction, [...results, ...operands].map(slotOf)));
    } else {
      // Lanes may meet from different instructions, so all leave their operands in the same slots.
      const slots = [...results, ...operands].map(({ width }, at) => frame.mailbox(at, width));
      this.#writeMove(members, 'kMembers', slotOf(members));
      operands.forEach((operand, at) => {
        this.#writeMove(operand, slots[results.length + at], slotOf(operand));
      });
      const step = this.#stepFor(instruction, slots);
      this.words.push('kMeet', step.length, ...step);
      results.forEach((result, at) => {
        this.#writeMove(result, slotOf(result), slots[at]);
      });
    }
  }

  #writeMove({ width }: Operand, to: Word, from: Word): void {
    const value = register('t', width);
    const instruction = { operation: move(width), results: [value], operands: [value], place: '' };
    this.words.push(...this.#stepFor(instruction, [to, from]));
  }

  #stepFor(instruction: Instruction, slots: Word[]): Word[] {
    const { operation, results, operands, place } = instruction;
    const isAccess = operation.kind === 'load' || operation.kind === 'store';
    const site =
      operation.kind === 'compute'
        ? 0
        : this.sites.indexOf(place, isAccess ? 'kScattered' : 'kFirstLane');
    const widths = [results, operands].map((list) => list.map(({ width }) => width));
    const key = JSON.stringify([{ ...operation, offset: 0 }, widths]);
    const handler = obtain(this.#handlers, key, () => this.#handlerFor(instruction));
    return [handler, site, 'offset' in operation ? operation.offset >>> 0 : 0, ...slots];
  }

  #handlerFor(instruction: Instruction): string {
    const writer = new HandlerWriter(this.module, 32, this.kernel.request.vectorBytes / 4);
    const [results, operands] = [instruction.results, instruction.operands].map((list) =>
      list.map(({ width }) => register('t', width)),
    );
    writer.slots.push(...results, ...operands);
    writeInstruction(writer, { ...instruction, results, operands });
    return this.#handler([
      ...writer.slots.map((_, at) => `char* const s${at} = frame + step[${HEADER_WORDS + at}];`),
      `Lanes io[${writer.ioLength}];`,
      ...writer.lines,
      `return step + ${HEADER_WORDS + writer.slots.length};`,
    ]);
  }

  #handler(lines: readonly string[]): string {
    const { handlers } = this.module;
    return `kHandlers + ${obtain(handlers, lines.join('\n'), () => handlers.size)}`;
  }

  #writeTerminator({ terminator, successors }: Block): void {
    const slotOf = (operand?: Operand): Word => (operand ? this.frame.slotOf(operand) : 'kAbsent');
    const siteAt = (place: string): number => this.sites.indexOf(place, 'kFirstLane');
    switch (terminator.kind) {
      case 'branch':
        this.words.push('kBranch', slotOf(terminator.condition), ...successors);
        return;
      case 'barrier': {
        const { id, count, vote, waits, place } = terminator;
        const operands = [id, count, vote].map(slotOf);
        this.words.push('kBarrier', siteAt(place), ...operands, Number(waits), ...successors);
        return;
      }
      case 'yield':
        this.words.push('kYield', terminator.patience, ...successors);
        return;
      case 'fault': {
        const handler = this.#handler([`failAt(work, step[1], m, ${quote(terminator.reason)});`]);
        this.words.push(handler, siteAt(terminator.place));
        return;
      }
      default:
        this.words.push(successors.length > 0 ? 'kJump' : 'kExit', ...successors);
    }
  }
}

/** Returns the definition of `void name(Work*)`. */
export function writeInterpreted(
  name: string,
  kernel: Kernel,
  module: ModuleText,
  sites: Sites,
): string[] {
  module.headers.add('interpreter.h');
  const frame = new Frame(kernel, module);
  const table = new TableWriter(kernel, module, sites, frame);
  // The earliest step runs first, so lanes that are about to end hold nobody up.
  const inOrder = new Set(kernel.blocks);
  const ends = new Set(
    kernel.blocks.flatMap(({ successors }) => successors).filter((each) => !inOrder.has(each)),
  );
  for (const block of [...ends, ...inOrder]) table.writeBlock(block);

  const resolve = (word: Word): number | string =>
    typeof word === 'object' ? lookUp(table.starts, word) : word;
  const program = [
    'steps',
    resolve(kernel.blocks[0]),
    'handlers',
    'constants',
    'invariants',
    frame.bytes,
    kernel.localBytes,
  ];
  return [
    `static void ${name}(Work* work) {`,
    `static const u32 steps[] = {${table.words.map(resolve).join(', ')}};`,
    `static const Invariant constants[] = {${[...frame.constants, '{}'].join(', ')}};`,
    'const Launch launch(work);',
    `const Invariant invariants[] = {${[...frame.invariants, '{}'].join(', ')}};`,
    `interpret(work, {${program.join(', ')}});`,
    '}',
  ];
}
