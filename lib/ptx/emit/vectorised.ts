// Writes a kernel as vector code: for each block of the grid, one loop over its gangs for each region.
// A gang keeps in its record what it needs from one region to the next.
import type { Block, Register } from '../ir.js';
import type { Kernel, VectorPlan } from '../kernel.js';
import { ControlWriter } from './control.js';
import { Idleness } from './idleness.js';
import type { ModuleText, Sites } from './module-text.js';
import { findRegions, type Region } from './regions.js';
import { allLanes } from './text.js';
import { VectorWriter } from './vector-writer.js';

/** A batch has many threads, and each needs local memory of its own. */
const MOST_LOCAL_BYTES_IN_BATCH = 256;

class KernelWriter {
  readonly #writer: VectorWriter;
  readonly #regions: Region[];
  /** Every gang that has not exited is sure to stop at the same place, so none need say where. */
  readonly #stopTogether: boolean;
  /** No thread exits before the last barrier, so each gang goes on with the lanes that it began with. */
  readonly #allStay: boolean;
  /** Blocks that share nothing take the turns of a grid-stride loop together. */
  readonly #inBatches: boolean;
  /** The declarations of what is kept for each gang, and of what is kept once for them all. */
  readonly #perGang = new Set<string>();
  readonly #perBlock = new Set<string>();

  constructor(writer: VectorWriter) {
    const { kernel, plan } = writer;
    this.#writer = writer;
    this.#regions = findRegions(kernel, plan);
    const stops = this.#regions.flatMap(({ after }) => after ?? []);
    const barriers = stops.filter(({ terminator }) => terminator.kind === 'barrier');
    this.#stopTogether =
      barriers.length === stops.length &&
      stops.every((stop) => plan.inBlock.waitingDuring(stop).size === 0);
    this.#allStay = this.#stopTogether && stops.every((stop) => plan.inBlock.hasEveryone(stop));
    const isIndependent =
      barriers.length === 0 && !kernel.hasShared && kernel.localBytes <= MOST_LOCAL_BYTES_IN_BATCH;
    this.#inBatches = stops.length > 0 && isIndependent;
  }

  write(name: string, budget: number): string[] | undefined {
    const writer = this.#writer;
    for (const region of this.#regions) {
      this.#writeRegion(region);
      if (writer.length > budget) return undefined;
    }
    const layout = [writer.lanes, 'kInBatches', 'sizeof(Record)', writer.kernel.localBytes];
    return [
      `OFFLOAD_OUTLINE void ${name}(Work* work) {`,
      'const Launch launch(work);',
      ...Array.from(writer.arguments, ([read, variable]) => `const auto ${variable} = ${read};`),
      `constexpr bool kInBatches = ${String(this.#inBatches)};`,
      `struct Record : Gang { ${[...this.#perGang].join(' ')} };`,
      `const Gangs gangs = makeGangs(work, ${layout.join(', ')});`,
      `Lanes io[${writer.ioLength}];`,
      ...this.#perBlock,
      'for (Blocks blocks(work); blocks.next(work, kInBatches ? gangs.batch : 1);) {',
      'Record* const first = (Record*)gangs.first;',
      'Record* const end = first + blocks.count * gangs.perBlock;',
      'Turns turns; u32 votes = 0, tally = 0;',
      ...writer.lines,
      ...(this.#stopTogether
        ? []
        : [
            `choose:${this.#passBarrierIf('turns.endsPhase()')}`,
            this.#goToRegion(this.#regions, 'turns.next(votes, tally)'),
          ]),
      '}',
      '}',
    ];
  }

  #passBarrierIf(condition: string): string {
    const { isChecked } = this.#writer.kernel.request;
    return isChecked ? ` if (${condition}) checks::passBarrier(work);` : '';
  }

  #goToRegion(regions: readonly Region[], index: string): string {
    const cases = regions
      .filter(({ after }) => after)
      .map((each) => `case ${each.index}: goto region${each.index};`);
    return `switch (${index}) { ${cases.join(' ')} }`;
  }

  /** Whether all the gangs have the same value in the register whenever they stop. */
  #isCommon(register: Register): boolean {
    return this.#stopTogether && this.#writer.isCommon(register);
  }

  /** Where a variable of the register is kept between regions. */
  #home(register: Register, { type, name }: { type: string; name: string }): string {
    if (this.#isCommon(register)) {
      this.#perBlock.add(`${type} ${name}_common = 0;`);
      return `${name}_common`;
    }
    this.#perGang.add(`${type} ${name};`);
    return `gang->${name}`;
  }

  #writeRegion(region: Region): void {
    const writer = this.#writer;
    const following = this.#regions.filter(
      (each) => each.after && region.blocks.includes(each.after),
    );
    const kept = following.flatMap(({ live }) => [...live].filter((each) => !this.#isCommon(each)));
    // Otherwise even an idle gang has to record where it stops.
    const idleness = this.#allStay ? Idleness.ofRegion(writer, region, new Set(kept)) : undefined;
    const control = new ControlWriter(writer, region, idleness);
    const { index, after } = region;
    const declarations: string[] = [];
    writer.write(`region${index}: {`);
    for (const register of region.used) {
      for (const variable of writer.variablesOf(register)) {
        const { type, name } = variable;
        let value = after && region.live.has(register) ? this.#home(register, variable) : '{}';
        if (value.endsWith('_common')) {
          // The first gang to stop replaces the common value, which the later ones still need.
          writer.write(`const ${type} ${name}_before = ${value};`);
          value = `${name}_before`;
        }
        declarations.push(`${type} ${name} = ${value};`);
      }
    }
    const waiting = Array.from(control.waitingPlaces, (block) => {
      const lanes = control.lanesAt(block);
      return `u32 ${lanes} = ${region.waiting.includes(block) ? `gang->${lanes}` : '0'};`;
    });

    writer.write('u32 next = 0;');
    if (idleness) {
      writer.write('bool isIdle;');
      writer.write(
        'for (Record* gang = first; gang != end; gang += isIdle ? gang->restOfRow : 1) {',
      );
      writer.write('isIdle = true;');
    } else {
      writer.write('for (Record* gang = first; gang != end; gang++) {');
    }
    writer.write(this.#takeLanes(region));
    writer.write('work->trail.firstThread = gang->thread;');
    if (this.#inBatches) writer.write('work->trail.block = blocks.number + gang->block;');
    writer.write([...declarations, ...waiting].join(' '));
    control.writeBlocks((block) => {
      this.#endTurn(
        block,
        region,
        following.find((each) => each.after === block) as Region,
        control,
      );
    });
    writer.write('}');
    // A block may wait for another through a vote, which find-waiting-loops does not follow.
    const stop = after?.terminator;
    if (stop?.kind === 'barrier' && stop.vote) writer.write('work->host->stopIfAbandoned(work);');
    if (!this.#stopTogether) writer.write('goto choose;');
    else
      writer.write(
        `tally = votes; votes = 0;${this.#passBarrierIf('next')} ${this.#goToRegion(following, 'next')} continue;`,
      );
    writer.write('}');
  }

  /** Declares `m`, and passes over a gang that has exited or is waiting elsewhere. */
  #takeLanes({ index, after }: Region): string {
    const { isWhole, lanes } = this.#writer.plan;
    const all = `u32 m = ${isWhole ? allLanes(lanes) : 'gang->lanes'};`;
    if (this.#allStay) return all;
    if (!after) return `${all} gang->stopped = 0;`;
    const isElsewhere = this.#stopTogether ? '' : ` || !turns.isDue(gang, ${index})`;
    return `u32 m = gang->stopped; if (!m${isElsewhere}) continue; gang->stopped = 0;`;
  }

  #endTurn({ terminator }: Block, region: Region, following: Region, control: ControlWriter): void {
    const writer = this.#writer;
    for (const register of following.live) {
      // A register that is read before any write must start as zero, as uniformity.ts assumes.
      const isUnset = !region.after && region.live.has(register);
      if (!region.written.has(register) && !isUnset) continue;
      const stores = writer.variablesOf(register).map((each) => {
        return `${this.#home(register, each)} = ${region.used.has(register) ? each.name : `${each.type}{}`};`;
      });
      writer.write(stores.join(' '));
    }
    for (const lanes of following.waiting.map((block) => control.lanesAt(block))) {
      this.#perGang.add(`u32 ${lanes};`);
      writer.write(`gang->${lanes} = ${lanes};`);
    }
    const isBarrier = terminator.kind === 'barrier';
    if (isBarrier && terminator.vote) {
      writer.write(`votes += __builtin_popcount(${writer.nameOf(terminator.vote)} & m);`);
    }
    if (isBarrier && !this.#stopTogether && writer.kernel.request.isChecked) {
      writer.write(`checks::arrive(work, ${writer.siteOf(terminator)}, m);`);
    }
    if (!this.#allStay) writer.write('gang->stopped = m;');
    const stop = `turns.${isBarrier ? 'arrive' : 'pause'}(gang, ${following.index})`;
    writer.write(`${this.#stopTogether ? `next = ${following.index}` : stop}; continue;`);
  }
}

/** Returns the definition of `void name(Work*)`, or undefined if it would have more characters than `budget`. */
export function writeVectorised(
  name: string,
  kernel: Kernel,
  plan: VectorPlan,
  module: ModuleText,
  sites: Sites,
  budget: number,
): string[] | undefined {
  module.headers.add('gangs.h');
  return new KernelWriter(new VectorWriter(kernel, plan, module, sites)).write(name, budget);
}
