// What is behind a user's Graph: its calls, what it holds for them, and how they are replayed.
import type { Task } from '../base/task.js';
import { Waiting } from '../commands/outcomes.js';
import type { CommandQueue } from '../commands/queue.js';
import { WORDS_PER_COMMAND } from '../native/layouts/commands.js';
import { atSite, callSite } from '../tools/call-site.js';
import { traced } from '../tools/operations.js';
import { isObserved } from '../tools/tools.js';
import type { Retry } from '../transactions/retry.js';
import type { Completion, Submission } from '../transactions/transactions.js';
import { type Call, naming } from './call.js';
import type { GraphContext } from './context.js';
import { Holds } from './holds.js';
import { Needs } from './needs.js';
import {
  type Program,
  ProgramBuilder,
  requireEpoch,
  shutDownError,
  wordsOfReplay,
} from './program.js';
import { record, type Recorded } from './recording.js';

export class Captured {
  readonly context: GraphContext;
  readonly #holds: Holds;
  readonly #recorded: readonly Recorded[];
  readonly #needs = new Needs();
  /** The calls before this one need no more loading. */
  #firstUnloaded = 0;
  #epoch = 0;
  #program: Program | undefined;
  #users = 1;

  /** Runs the body. The caller must then call `release`, whatever happens. */
  constructor(context: GraphContext, body: unknown) {
    this.context = context;
    this.#holds = new Holds(context);
    try {
      this.#recorded = record(context, this.#holds, body);
    } catch (error) {
      this.#holds.release();
      throw error;
    }
  }

  /** Returns a task that `complete` must wait for, if any is left. */
  loadingTask(): Task<void> | undefined {
    for (; this.#firstUnloaded < this.#recorded.length; this.#firstUnloaded++) {
      const { call } = this.#recorded[this.#firstUnloaded];
      const task = naming(this.#firstUnloaded, call.label, () => call.loadingTask?.());
      if (task !== undefined) return task;
    }
    return undefined;
  }

  /** Checks the calls, and holds their mappings. */
  complete(): void {
    const { transactions, device } = this.context;
    traced('capture', device, undefined, () => {
      transactions.ensureRunning();
      this.#epoch = transactions.state.epoch;
      this.#forEachCall((call) => {
        call.check(this.#needs);
      });
      // Tools are shown the calls one by one, and would take the program's own memory for waste.
      if (!isObserved()) this.#program = this.#build();
      this.#holds.mappings([...this.#needs.mappings.values()]);
    });
  }

  /** Keeps what it holds until the matching `release`. */
  retain(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users !== 0) return;
    this.#program = undefined;
    this.#holds.release();
  }

  replay(submission: Submission): Completion {
    const { transactions } = this.context;
    const { state } = transactions;
    if (!state.isRunning || state.epoch !== this.#epoch) throw shutDownError();
    if (isObserved()) return this.#replayForTools(submission);
    return transactions.run(
      submission,
      wordsOfReplay(this.#needs.hostCopies),
      this.#encode,
      submission,
    );
  }

  #build(): Program {
    const builder = new ProgramBuilder(this.context, this.#holds, this.#epoch);
    this.#forEachCall((call) => {
      call.build(builder);
    });
    return builder.finish();
  }

  #forEachCall(visit: (call: Call) => void): void {
    this.#recorded.forEach(({ call }, index) => {
      naming(index, call.label, () => {
        visit(call);
      });
    });
  }

  readonly #encode = ({ queue }: Submission): Retry | undefined => {
    const program = this.#program;
    this.#check();
    if (!program?.isCurrent()) return () => void (this.#program = this.#build());
    if (program.preparations.length > 0) return this.#prepare.bind(this, program, queue);
    for (const part of program.parts) {
      const retry = part();
      if (retry !== undefined) return retry;
    }
    return undefined;
  };

  #prepare({ preparations }: Program, queue: CommandQueue): void {
    const { transactions } = this.context;
    const prepareLast = (): undefined => {
      requireEpoch(transactions, this.#epoch);
      preparations[preparations.length - 1]();
    };
    for (; preparations.length > 0; preparations.pop()) {
      void transactions.run(
        { queue, waiting: Waiting.No },
        2 * WORDS_PER_COMMAND,
        prepareLast,
        undefined,
      );
    }
  }

  /** Throws unless all that the calls need is still there. The caller holds the lock. */
  readonly #check = (): undefined => {
    requireEpoch(this.context.transactions, this.#epoch);
    this.#needs.requireHostViews();
    this.#holds.requireMappings();
  };

  #checkNow(): void {
    void this.context.transactions.run(undefined, 0, this.#check, undefined);
  }

  /** Each call is a transaction of its own here, since it needs times and checks of its own. */
  #replayForTools(submission: Submission): Completion {
    const completions: Completion[] = [];
    const site = callSite();
    // A tool's callback may close the graph.
    this.retain();
    try {
      traced('replay', this.context.device, undefined, () => {
        this.#checkNow();
        for (const { call, site: own = site } of this.#recorded) {
          completions.push(atSite(own, () => call.issue(submission)));
        }
        // After a shutdown midway, the later launches would have mapped their arrays afresh.
        this.#checkNow();
      });
    } catch (error) {
      afterAll(completions).catch(() => undefined);
      throw error;
    } finally {
      this.release();
    }
    if (submission.waiting === Waiting.No) return undefined;
    return afterAll([...completions, this.context.transactions.fence(submission)]);
  }
}

/** Waits for them all, and then rejects with the first failure. */
async function afterAll(completions: readonly Completion[]): Promise<void> {
  const promises = completions.filter((completion) => completion !== undefined);
  await Promise.allSettled(promises);
  for (const promise of promises) await promise;
}
