// One call of an algorithm. It issues all its commands at once and awaits none in between, so they
// keep their place among the user's own, even while they wait for a compile.
import { invalidArgument } from '../base/errors.js';
import { ALGORITHM_OUTPUT, ALGORITHM_SCRATCH } from '../diagnostics/algorithm-names.js';
import { from, release, to } from '../index.js';
import type * as api from '../types.js';
import { Operand } from './operand.js';
import { moduleFor, type Program } from './program.js';
import { cut, type Pieces, type Tuning, tuningFor } from './tuning.js';
import type { Data, On } from './types.js';

const hasMethod = (value: unknown, name: string): boolean =>
  typeof (Object(value) as Record<string, unknown>)[name] === 'function';

const isQueue = (on: unknown): on is api.Queue => hasMethod(on, 'record');

/** For an array that one launch overwrites whole, and so need not upload. */
export const overwritten = (data: Data): api.Argument =>
  ArrayBuffer.isView(data) ? from(data, { zero: false, name: ALGORITHM_OUTPUT }) : data;

export class Call {
  readonly device: api.Device;
  readonly tuning: Tuning;
  readonly #name: string;
  readonly #on: On;

  constructor(name: string, on: On) {
    if (!isQueue(on) && !hasMethod(on, 'allocate')) {
      throw invalidArgument(`The first argument of ${name}`, 'a device or a queue', on);
    }
    this.#name = name;
    this.#on = on;
    this.device = isQueue(on) ? on.device : on;
    this.tuning = tuningFor(this.device);
  }

  operand(parameter: string, data: unknown): Operand {
    return new Operand(this.device, `${this.#name}'s ${parameter}`, data);
  }

  pieces(n: number): Pieces {
    return cut(n, this.tuning.grain, this.tuning.mostPieces);
  }

  independentPieces(n: number, grain = this.tuning.grain): Pieces {
    return cut(n, grain, this.tuning.mostIndependentPieces);
  }

  /** Runs `issue` at once, and resolves when its commands are done. */
  async run(program: Program, issue: (steps: Steps) => void): Promise<void> {
    const module = moduleFor(this.tuning.folder, program);
    const steps = new Steps(this, this.#on, module);
    const outcomes = await Promise.allSettled(steps.issueAll(issue));
    // Later failures only follow from the first.
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failure) throw program.expression?.explain(failure.reason) ?? failure.reason;
  }
}

/** The commands of one call. */
export class Steps {
  readonly #call: Call;
  readonly #on: On;
  readonly #module: api.Module;
  readonly #outcomes: unknown[] = [];
  readonly #commands: (() => unknown)[] = [];
  readonly #endings: (() => unknown)[] = [];
  #holdsViews = false;

  constructor(call: Call, on: On, module: api.Module) {
    this.#call = call;
    this.#on = on;
    this.#module = module;
  }

  /** Whatever fails, the mappings end and the scratch memory is freed. */
  issueAll(issue: (steps: Steps) => void): unknown[] {
    const on = this.#on;
    this.#attempt(() => {
      issue(this);
      // Every command waits behind this. Arrays must not stay mapped throughout a compile, or another
      // queue's results would not be copied back to them meanwhile.
      if (this.#holdsViews && !isQueue(on)) this.#outcomes.push(on.load(this.#module));
      for (const command of this.#commands) this.#outcomes.push(command());
    });
    for (const ending of this.#endings) this.#attempt(ending);
    // The wait takes the failures of the user's earlier commands too, so its own must be told first.
    return isQueue(on) ? [on.wait(), ...this.#outcomes] : this.#outcomes;
  }

  /** Device memory from the pool, until the end of the call. */
  scratch(type: api.ArrayType, length: number, { zero = true } = {}): api.DeviceArray {
    const array = this.#call.device.allocate(type, length, { zero, name: ALGORITHM_SCRATCH });
    this.#endings.push(() => {
      array[Symbol.dispose]();
    });
    return array;
  }

  /**
   * Keeps arrays mapped until the end of the call, so that several launches share one copy. It
   * returns what to pass to a launch for each.
   *
   * A Device call fails only later, when the next ones have been made. So those ask for `present`:
   * if the arrays were refused, no launch touches them, and no reference of the user's is released.
   */
  hold(use: 'read' | 'written', ...arrays: readonly Data[]): api.Argument[] {
    const views = arrays.filter((array) => ArrayBuffer.isView(array));
    if (views.length > 0) {
      this.#holdsViews = true;
      const leaving = views.map((view) =>
        use === 'read'
          ? release(view, { present: true })
          : from(view, { present: true, name: ALGORITHM_OUTPUT }),
      );
      this.#commands.push(() => {
        const entered = this.#on.enterData(...views.map((view) => to(view)));
        this.#endings.push(() => this.#on.exitData(...leaving));
        return entered;
      });
    }
    return arrays.map((array) =>
      ArrayBuffer.isView(array) ? to(array, { present: true }) : array,
    );
  }

  launch(name: string, grid: number, ...args: api.Argument[]): void {
    const [kernel, shape] = [this.#module.kernel(name), { grid, block: this.#call.tuning.block }];
    this.#commands.push(() => this.#on.launch(kernel, shape, ...args));
  }

  /** Launches a kernel whose first two parameters are the sizes of the pieces. */
  launchOver(kernel: string, { count, sizes }: Pieces, ...args: api.Argument[]): void {
    this.launch(kernel, count, ...sizes, ...args);
  }

  #attempt(action: () => unknown): void {
    this.#outcomes.push(
      new Promise((resolve) => {
        resolve(action());
      }),
    );
  }
}
