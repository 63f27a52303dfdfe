// The references that one queue's enterData calls have taken, and its exitData calls have yet to
// release. An aborted queue still releases these, so that a `finally` leaks nothing, and no others.
import { type CallKind, ENTER, EXIT } from '../mapping/call-kinds.js';
import { release } from '../mapping/clause.js';
import { Plan } from '../mapping/plan.js';
import { blockOf } from '../mapping/table.js';
import { serialOf } from '../shared/records.js';
import { noteExposed } from '../tools/tools.js';
import type { Submission } from '../transactions/transactions.js';
import type { View } from '../types.js';
import { dataCall } from './data-calls.js';
import type { Runtime } from './runtime.js';

interface Reference {
  readonly mapping: number;
  readonly serial: number;
  readonly block: number;
  readonly view: View;
}

export class Entered {
  readonly #runtime: Runtime;
  /** By record. A later mapping there replaces one that was ended elsewhere, so this stays small. */
  readonly #counts = new Map<number, { serial: number; count: number }>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Call it after an enterData. */
  add(clauses: readonly unknown[]): void {
    for (const reference of this.#referencesOf(ENTER, clauses)) this.#change(reference, 1);
  }

  /** The queue's exitData. */
  exit(submission: Submission, clauses: readonly unknown[]): void {
    const { isAborted } = submission.queue;
    const own = this.#referencesOf(EXIT, clauses).filter((each) => this.#countOf(each) > 0);
    if (!isAborted) {
      void dataCall(this.#runtime, submission, EXIT, clauses);
    } else if (own.length > 0) {
      // Tools must not take the results that are given up here for a mistake.
      for (const { block } of own) noteExposed(block);
      void dataCall(
        this.#runtime,
        submission,
        EXIT,
        own.map(({ view }) => release(view)),
      );
    }
    for (const reference of own) this.#change(reference, -1);
    if (isAborted) submission.queue.throwIfAborted();
  }

  #countOf({ mapping, serial }: Reference): number {
    const entry = this.#counts.get(mapping);
    return entry?.serial === serial ? entry.count : 0;
  }

  #change(reference: Reference, change: number): void {
    const { mapping, serial } = reference;
    this.#counts.set(mapping, { serial, count: this.#countOf(reference) + change });
  }

  /** One for each mapping that the clauses fall in. */
  #referencesOf(kind: CallKind, clauses: readonly unknown[]): Reference[] {
    const { state, mapper } = this.#runtime;
    const plan = new Plan(kind);
    plan.addClauses(clauses);
    const found = new Map<number, Reference>();
    state.ifRunning(() => {
      for (const { host } of plan.items) {
        const mapping = host.isEmpty ? 0 : mapper.table.overlapping(host);
        if (mapping !== 0)
          found.set(mapping, {
            mapping,
            serial: serialOf(mapping),
            block: blockOf(mapping),
            view: host.view,
          });
      }
    });
    return [...found.values()];
  }
}
