// Writes the jumps between the blocks of one region. The variable `m` holds the lanes that are
// running, and each block at which others may wait has a variable for those. The earliest block with
// any lanes always runs next.
import { isUniform } from '../affine.js';
import { type Block, isEnd, type Operand } from '../ir.js';
import type { Idleness } from './idleness.js';
import { endsTurn, type Region } from './regions.js';
import { quote } from './text.js';
import type { VectorWriter } from './vector-writer.js';

export class ControlWriter {
  /** The blocks at which lanes may wait, at any time in the region. */
  readonly waitingPlaces: ReadonlySet<Block>;
  readonly #writer: VectorWriter;
  readonly #region: Region;
  readonly #idleness: Idleness | undefined;
  readonly #inRegion: ReadonlySet<Block>;

  constructor(writer: VectorWriter, region: Region, idleness: Idleness | undefined) {
    this.#idleness = idleness;
    this.#writer = writer;
    this.#region = region;
    this.#inRegion = new Set(region.blocks);
    const waiting = region.blocks.flatMap((block) => this.#waitingDuring(block));
    this.waitingPlaces = new Set([...region.waiting, ...waiting]);
  }

  /** The variable that holds the lanes waiting at a block. */
  lanesAt(block: Block): string {
    return `waiting${this.#position(block)}`;
  }

  /** `endTurn` writes what a gang does at the end of a block that ends its turn. */
  writeBlocks(endTurn: (block: Block) => void): void {
    const writer = this.#writer;
    writer.write(this.#jump(this.#region.entry, this.#region.waiting));
    for (const block of this.#region.blocks) {
      const lanes = this.lanesAt(block);
      writer.write(`${this.#label(block)}: {`);
      if (this.waitingPlaces.has(block)) writer.write(`m |= ${lanes}; ${lanes} = 0;`);
      writer.writeInstructions(block);
      this.#idleness?.note(block);
      if (endsTurn(block)) endTurn(block);
      else writer.write(this.#leave(block));
      writer.write('}');
    }
  }

  /** A block may be in several regions, and lanes can wait only where this one leads. */
  #waitingDuring(block: Block): Block[] {
    const anywhere = this.#writer.plan.inGang.waitingDuring(block);
    return [...anywhere].filter((each) => this.#inRegion.has(each));
  }

  #position(block: Block): number {
    return this.#writer.plan.inGang.positionOf(block);
  }

  #label(block: Block): string {
    return `region${this.#region.index}_block${this.#position(block)}`;
  }

  #leave(block: Block): string {
    const { terminator, successors } = block;
    const waiting = this.#waitingDuring(block);
    if (terminator.kind === 'branch')
      return this.#branch(terminator.condition, successors, waiting);
    return successors.length > 0 ? this.#jump(successors[0], waiting) : this.#end(block, waiting);
  }

  /** The running lanes exit, or fault. */
  #end({ terminator }: Block, waiting: readonly Block[]): string {
    if (terminator.kind !== 'fault') return this.#resume(waiting);
    return this.#fault(terminator, 'm');
  }

  #fault({ place, reason }: { place: string; reason: string }, lanes: string): string {
    const site = this.#writer.sites.indexOf(place, 'kFirstLane');
    return `failAt(work, ${site}, ${lanes}, ${quote(reason)});`;
  }

  /** Goes to the first of the blocks that has lanes waiting. With none, the gang has finished. */
  #resume(candidates: readonly Block[]): string {
    const blocks = [...new Set(candidates)].sort((a, b) => this.#position(a) - this.#position(b));
    const tests = blocks.map((block) => `if (${this.lanesAt(block)}) goto ${this.#label(block)};`);
    return ['m = 0;', ...tests, 'continue;'].join(' ');
  }

  #jump(target: Block, waiting: readonly Block[]): string {
    if (isEnd(target)) return this.#end(target, waiting);
    const earlier = waiting.filter((block) => this.#position(block) < this.#position(target));
    if (earlier.length === 0) return `goto ${this.#label(target)};`;
    return `${this.lanesAt(target)} |= m; ${this.#resume([...earlier, target])}`;
  }

  #branch(condition: Operand, [yes, no]: readonly Block[], waiting: readonly Block[]): string {
    const mask = this.#writer.nameOf(condition);
    if (isUniform(this.#writer.valueOf(condition))) {
      return `if (${mask}) { ${this.#jump(yes, waiting)} } ${this.#jump(no, waiting)}`;
    }
    // The lanes for the later target are set aside, and the others go on.
    const yesIsLater = isEnd(yes) || (!isEnd(no) && this.#position(yes) > this.#position(no));
    const [near, far] = yesIsLater ? [no, yes] : [yes, no];
    const leaving = yesIsLater ? mask : `~${mask}`;
    const rest = isEnd(far) ? waiting : [...waiting, far];
    const going = `m &= ~${leaving}; if (OFFLOAD_LIKELY(m)) { ${this.#jump(near, rest)} }`;
    return `${this.#setAside(`m & ${leaving}`, far)} ${going} ${this.#resume(rest)}`;
  }

  #setAside(lanes: string, target: Block): string {
    if (!isEnd(target)) return `${this.lanesAt(target)} |= ${lanes};`;
    const { terminator } = target;
    return terminator.kind === 'fault' ? `if (${lanes}) ${this.#fault(terminator, lanes)}` : '';
  }
}
