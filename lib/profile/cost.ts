// What a transfer or an allocation cost. It may prove to be waste before or after its time is known.
import type { Cause } from './causes.js';
import { Column, type Ledger } from './ledger.js';

export class Cost {
  readonly site: string | undefined;
  readonly bytes: number;
  readonly #ledger: Ledger;
  readonly #label: string;
  #nanoseconds = 0;
  #row: number | undefined;

  constructor(ledger: Ledger, site: string | undefined, label: string, bytes: number) {
    this.#ledger = ledger;
    this.site = site;
    this.#label = label;
    this.bytes = bytes;
  }

  addTime(nanoseconds: number): void {
    if (this.#row === undefined) this.#nanoseconds += nanoseconds;
    else this.#ledger.add(this.#row, Column.CopyTime, nanoseconds);
  }

  /** Only the first cause counts, so that no cost is told twice. */
  blame(cause: Cause, otherSite?: string): void {
    if (this.#row !== undefined) return;
    const row = (this.#row = this.#rowFor(cause, otherSite));
    this.#ledger.add(row, Column.Count, 1);
    this.#ledger.add(row, Column.Bytes, this.bytes);
    this.#ledger.add(row, Column.CopyTime, this.#nanoseconds);
  }

  /** The fix for that cause would break this case, so its finding is withdrawn. */
  refute(cause: Cause): void {
    this.#ledger.add(this.#rowFor(cause, undefined), Column.Exceptions, 1);
  }

  #rowFor(cause: Cause, otherSite: string | undefined): number {
    return this.#ledger.rowFor(['waste', cause, this.site, this.#label, otherSite]);
  }
}
