// The references that one queue's enterData calls have taken, and its exitData calls have yet to
// release. An aborted queue still releases these, so that a `finally` leaks nothing, and no others.
import { type CallKind, ENTER, EXIT } from '../mapping/call-kinds.js';
import { release } from '../mapping/clause.js';
import { Plan } from '../mapping/plan.js';
import { serialOf } from '../shared/records.js';
import type { Clause, View } from '../types.js';
import type { Runtime } from './runtime.js';

export class Entered {
  readonly #runtime: Runtime;
  /** By the mapping's serial. */
  readonly #counts = new Map<number, number>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Call it after an enterData. */
  add(clauses: readonly unknown[]): void {
    for (const serial of this.#mappingsOf(ENTER, clauses).keys()) {
      this.#counts.set(serial, (this.#counts.get(serial) ?? 0) + 1);
    }
  }

  /** Runs an exitData. `exit` gets a release for each reference that it concerns. */
  remove(clauses: readonly unknown[], exit: (releases: Clause[]) => void): void {
    const own = [...this.#mappingsOf(EXIT, clauses)].filter(([serial]) => this.#counts.has(serial));
    exit(own.map(([, view]) => release(view)));
    for (const [serial] of own) {
      const left = (this.#counts.get(serial) ?? 0) - 1;
      if (left > 0) this.#counts.set(serial, left);
      else this.#counts.delete(serial);
    }
  }

  /** A view in each mapping that the clauses fall in, by its serial. */
  #mappingsOf(kind: CallKind, clauses: readonly unknown[]): Map<number, View> {
    const { state, mapper } = this.#runtime;
    const plan = new Plan(kind);
    plan.addClauses(clauses);
    const views = new Map<number, View>();
    state.ifRunning(() => {
      for (const { host } of plan.items) {
        const mapping = host.isEmpty ? 0 : mapper.table.overlapping(host);
        if (mapping !== 0) views.set(serialOf(mapping), host.view);
      }
    });
    return views;
  }
}
