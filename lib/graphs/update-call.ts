// A captured update.
import { UPDATE } from '../mapping/call-kinds.js';
import type { Plan } from '../mapping/plan.js';
import { traced } from '../tools/operations.js';
import type { Retry } from '../transactions/retry.js';
import type { Completion, Submission } from '../transactions/transactions.js';
import type { Call } from './call.js';
import type { GraphContext } from './context.js';
import { type Needs, resolvePresent } from './needs.js';
import type { ProgramBuilder } from './program.js';

export class UpdateCall implements Call {
  readonly label = 'update';
  readonly #context: GraphContext;
  readonly #plan: Plan;

  constructor(context: GraphContext, plan: Plan) {
    this.#context = context;
    this.#plan = plan;
  }

  check(needs: Needs): void {
    const plan = this.#plan;
    void this.#context.transactions.run(undefined, 0, this.#resolve, undefined);
    needs.addPlan(plan);
    for (const { host } of plan.items) needs.addHostCopy(host);
  }

  build(builder: ProgramBuilder): void {
    const plan = this.#plan;
    if (plan.itemCount === 0) return;
    builder.locked(() => {
      const retry = this.#resolve();
      if (retry !== undefined) return retry;
      // An association's device array may be new.
      for (const { block } of plan.groups.slice(0, plan.groupCount)) builder.prepare(block);
      return undefined;
    });
    builder.addHostPart(() => this.#context.mapper.update(plan));
  }

  issue(submission: Submission): Completion {
    const { device, transactions, mapper } = this.#context;
    const plan = this.#plan;
    return traced(UPDATE.call, device, undefined, () =>
      transactions.run(submission, plan.commandWords, mapper.update, plan),
    );
  }

  readonly #resolve = (): Retry | undefined => {
    const { transactions, mapper } = this.#context;
    return resolvePresent(mapper.table, this.#plan, transactions.state.handle);
  };
}
