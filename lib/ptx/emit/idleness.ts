// Passes over gangs that would do nothing. In a reduction, most threads only find that threadIdx.x is
// too high, and go on to the barrier. Once one gang has done just that, so would the rest of its row.
import type { Block, Instruction, Operand, Register } from '../ir.js';
import type { Kernel } from '../kernel.js';
import type { Region } from './regions.js';
import type { VectorWriter } from './vector-writer.js';

/** Writes the code that keeps the variable `isIdle` true only for such a gang. */
export class Idleness {
  readonly #writer: VectorWriter;
  readonly #keptByGang: ReadonlySet<Register>;
  readonly #threadIndices: ReadonlySet<Operand>;

  private constructor(writer: VectorWriter, keptByGang: ReadonlySet<Register>) {
    this.#writer = writer;
    this.#keptByGang = keptByGang;
    this.#threadIndices = findThreadIndices(writer.kernel);
  }

  /** `keptByGang` has the registers that each gang saves for itself as it leaves the region. */
  static ofRegion(
    writer: VectorWriter,
    region: Region,
    keptByGang: ReadonlySet<Register>,
  ): Idleness | undefined {
    const idleness = new Idleness(writer, keptByGang);
    const mayHelp = region.blocks.some(
      (block) => idleness.#isQuiet(block) && idleness.#isPast(block),
    );
    return region.after && mayHelp ? idleness : undefined;
  }

  /** Call this after writing the block's instructions. */
  note(block: Block): void {
    const { terminator } = block;
    const isCommon = terminator.kind !== 'branch' || this.#writer.isCommon(terminator.condition);
    const stays = this.#isQuiet(block) && (isCommon || this.#isPast(block));
    if (stays !== true) this.#writer.write(`isIdle &= ${stays || 'false'};`);
  }

  #isQuiet({ instructions, terminator }: Block): boolean {
    const isQuiet = ({ operation, results }: Instruction): boolean =>
      (operation.kind === 'compute' || operation.kind === 'argument') &&
      !this.#keptByGang.has(results[0]);
    return instructions.every(isQuiet) && !(terminator.kind === 'barrier' && terminator.vote);
  }

  /**
   * If the block branches on comparing threadIdx.x with a common value, this gives the C++ that says
   * whether the gang is past that value. Then all higher threads go the same way.
   */
  #isPast({ instructions, terminator }: Block): string | undefined {
    if (terminator.kind !== 'branch') return undefined;
    const at = instructions.findLastIndex(({ results }) =>
      results.includes(terminator.condition as Register),
    );
    if (at < 0) return undefined;
    const { operation, operands } = instructions[at];
    const comparison =
      operation.kind === 'compute' && /^(eq|ne|lt|le|gt|ge)\.([us]32)\./.exec(operation.name);
    const side = operands.findIndex((operand) => this.#threadIndices.has(operand));
    if (!comparison || !operation.primitive || side < 0) return undefined;
    const limit = operands[1 - side];
    const changes = instructions
      .slice(at)
      .some(({ results }) => results.includes(limit as Register));
    if (changes || !this.#writer.isCommon(limit)) return undefined;
    const [, test, type] = comparison;
    const limitIsPast = (side === 0 ? ['lt', 'ge'] : ['gt', 'le']).includes(test);
    return `(${type})gang->x ${limitIsPast ? '>=' : '>'} (${type})${this.#writer.nameOf(limit)}`;
  }
}

/** The registers that never hold anything but threadIdx.x. */
function findThreadIndices({ blocks, liveness }: Kernel): Set<Operand> {
  const [copies, others] = [new Set<Operand>(), new Set<Operand>(liveness.get(blocks[0]))];
  for (const { operation, operands, results } of blocks.flatMap((block) => block.instructions)) {
    const isMove = operation.kind === 'compute' && operation.primitive === 'move';
    const isCopy = isMove && operands[0].kind === 'special' && operands[0].name === 'tid.x';
    for (const result of results) (isCopy ? copies : others).add(result);
  }
  return new Set([...copies].filter((copy) => !others.has(copy)));
}
