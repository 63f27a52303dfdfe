// enterData, exitData, update and region, for a Device or a Queue.
import { invalidArgument, type OffloadError } from '../base/errors.js';
import { ENTER, EXIT, REGION, UPDATE, type CallKind } from '../mapping/call-kinds.js';
import { Clause } from '../mapping/clause.js';
import { lostResults, noticeDetached } from '../mapping/mapper.js';
import { Plan } from '../mapping/plan.js';
import { WORDS_PER_COMMAND } from '../native/layouts/commands.js';
import { atSite, callSite } from '../tools/call-site.js';
import { traced } from '../tools/operations.js';
import { isObserved } from '../tools/tools.js';
import type { Completion, Submission } from '../transactions/transactions.js';
import type { Runtime } from './runtime.js';

/**
 * Fails a call that has committed. Its other copies go ahead, so a caller that waits gets the error
 * after them.
 */
function failLate(completion: Completion, error: OffloadError | undefined): Completion {
  if (error === undefined) return completion;
  if (completion === undefined) throw error;
  return completion.then(() => {
    throw error;
  });
}

function issue(
  runtime: Runtime,
  submission: Submission,
  kind: CallKind,
  clauses: readonly unknown[],
): Completion {
  const { transactions, mapper, state } = runtime;
  const plan = Plan.take(kind);
  try {
    plan.addClauses(clauses);
    if (kind === ENTER) return transactions.run(submission, plan.commandWords, mapper.enter, plan);
    if (kind === UPDATE)
      return transactions.run(submission, plan.commandWords, mapper.update, plan);
    const completion = state.lost
      ? transactions.runIfRunning(submission, plan.commandWords, mapper.exit, plan)
      : transactions.run(submission, plan.commandWords, mapper.exit, plan);
    return failLate(completion, plan.lateError);
  } finally {
    plan.giveBack();
  }
}

/** This is a separate function so that a call with no tool attached makes no closure. */
function issueTraced(...call: Parameters<typeof issue>): Completion {
  const [{ device }, , kind] = call;
  return traced(kind.call, device, undefined, () => issue(...call));
}

/** `kind` is ENTER, EXIT or UPDATE. */
export function dataCall(
  runtime: Runtime,
  submission: Submission,
  kind: CallKind,
  clauses: readonly unknown[],
): Completion {
  if (isObserved()) return issueTraced(runtime, submission, kind, clauses);
  if (clauses.length === 1) {
    const { transactions, mapper } = runtime;
    const body = mapper.plain.bodyFor(kind, Clause.typeIfUnnamed(clauses[0]));
    const isDone =
      body !== undefined &&
      transactions.attempt(
        submission,
        WORDS_PER_COMMAND,
        body,
        Clause.hostOf(clauses[0] as Clause),
      );
    if (isDone) return transactions.submit(submission);
  }
  return issue(runtime, submission, kind, clauses);
}

export async function region<T>(
  runtime: Runtime,
  clauses: readonly unknown[],
  body: () => T | PromiseLike<T>,
): Promise<T> {
  if (!Array.isArray(clauses)) throw invalidArgument("A region's clauses", 'an array', clauses);
  if (typeof body !== 'function') throw invalidArgument("A region's body", 'a function', body);
  const { device, transactions, mapper } = runtime;
  // The site is noted now, since the caller may be off the stack when the region ends.
  const site = isObserved() ? callSite() : undefined;
  const plan = Plan.take(REGION);
  try {
    plan.addClauses(clauses);
    let isHeld = false as boolean;
    const begin = (): Completion => {
      const completion = transactions.run(
        runtime.awaited,
        plan.commandWords,
        mapper.beginRegion,
        plan,
      );
      isHeld = true;
      return completion;
    };
    let result: T;
    try {
      await runtime.inTurn(() => traced(ENTER.call, device, undefined, begin));
      result = await body();
    } catch (error) {
      // If ending the region fails too, the caller gets the first failure.
      if (isHeld) await atSite(site, () => endRegion(runtime, plan, false)).catch(() => undefined);
      throw error;
    }
    await atSite(site, () => endRegion(runtime, plan, true));
    return result;
  } finally {
    plan.giveBack();
  }
}

function endRegion(runtime: Runtime, plan: Plan, copiesBack: boolean): Promise<void> {
  const { device, transactions, mapper } = runtime;
  const leave = (): undefined => {
    mapper.endRegion(plan, copiesBack);
  };
  const end = (): Completion => {
    noticeDetached(plan);
    const submission = copiesBack ? runtime.synchronizing : runtime.awaited;
    const completion = transactions.runIfRunning(submission, plan.commandWords, leave, undefined);
    const error = plan.lateError ?? lostResults(plan);
    return copiesBack ? failLate(completion, error) : completion;
  };
  return runtime.inTurn(() => traced(EXIT.call, device, undefined, end));
}
