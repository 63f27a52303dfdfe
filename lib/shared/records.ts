// Allocates records, which all have one size, in the shared heap. A record is known by the index of
// its first word, and zero means none. record-layouts.ts has their fields.
import { allocateWords, heap } from './heap.js';
import { Common, Kind, RECORD_WORDS } from './record-layouts.js';
import type { UndoLog } from './undo-log.js';

const enum Header {
  FirstFree,
  FirstChunk,
  LastSerial,
  Words,
}

export const RECORDS_HEADER_WORDS: number = Header.Words;
/** The first record of a chunk holds only the link to the next chunk. */
const CHUNK_WORDS = 1024 * RECORD_WORDS;

/** The tag of a record that is neither live nor free. No record starts at this index. */
const SET_ASIDE = 1;

export const isSetAside = (record: number): boolean =>
  heap.words[record + Common.Tag] === SET_ASIDE;
export const isKind = (record: number, kind: Kind): boolean =>
  -heap.words[record + Common.Tag] === kind;
export const ownerOf = (record: number): number => heap.words[record + Common.Owner];
export const serialOf = (record: number): number => heap.words[record + Common.Serial];

export function isLive(record: number, serial: number): boolean {
  return heap.words[record + Common.Tag] < 0 && heap.words[record + Common.Serial] === serial;
}

/** The records that one lock guards. */
export class Records {
  readonly #header: number;
  readonly #log: UndoLog;
  #mayReuseUncommitted = false;

  constructor(header: number, log: UndoLog) {
    this.#header = header;
    this.#log = log;
  }

  /** The new record's fields are zero. Until the next commit, they may be written without the log. */
  create(kind: Kind, owner = 0): number {
    const log = this.#log;
    const header = this.#header;
    if (heap.words[header + Header.FirstFree] === 0) this.#addChunk();
    const record = heap.words[header + Header.FirstFree];
    // A rollback may bring back the record that was here, and must then restore its fields.
    if (this.#mayReuseUncommitted) {
      for (let field = 0; field < Common.Tag; field++) log.remember(record + field);
    }
    log.set(header + Header.FirstFree, heap.words[record + Common.Tag]);
    log.set(record + Common.Tag, -kind);
    const { doubles } = heap;
    for (let pair = 0; 2 * pair < Common.Owner; pair++) doubles[(record >> 1) + pair] = 0;
    heap.words[record + Common.Owner] = owner;
    heap.words[record + Common.Serial] = ++heap.words[header + Header.LastSerial];
    return record;
  }

  destroy(record: number): void {
    this.#mayReuseUncommitted = true;
    this.#log.set(record + Common.Tag, heap.words[this.#header + Header.FirstFree]);
    this.#log.set(this.#header + Header.FirstFree, record);
  }

  /** Ends a record as `destroy` does, but keeps it off the free list until `reuse` or `destroy`. */
  setAside(record: number): void {
    this.#mayReuseUncommitted = true;
    this.#log.set(record + Common.Tag, SET_ASIDE);
  }

  /** As `create`, for a record that was set aside, whose fields keep their values. See `isSettled`. */
  reuse(record: number, kind: Kind): number {
    this.#log.set(record + Common.Tag, -kind);
    heap.words[record + Common.Serial] = ++heap.words[this.#header + Header.LastSerial];
    return record;
  }

  /** Whether no rollback can bring a record back. Only then may one be reused. */
  get isSettled(): boolean {
    return !this.#mayReuseUncommitted;
  }

  change(record: number, kind: Kind, owner = ownerOf(record)): void {
    this.#log.set(record + Common.Tag, -kind);
    this.#log.set(record + Common.Owner, owner);
  }

  /** Call it after a commit or a rollback, when the records destroyed so far are gone for good. */
  settle(): void {
    this.#mayReuseUncommitted = false;
  }

  /** Whether one of these records starts at `index`. Other words of the heap can look like a record. */
  has(index: number): boolean {
    for (
      let chunk = heap.words[this.#header + Header.FirstChunk];
      chunk !== 0;
      chunk = heap.words[chunk]
    ) {
      const offset = index - chunk;
      if (offset > 0 && offset < CHUNK_WORDS) return offset % RECORD_WORDS === 0;
    }
    return false;
  }

  /** Visits every record, so it is for rare events. `visit` may destroy any of them. */
  forEach(visit: (record: number, kind: Kind) => void): void {
    for (
      let chunk = heap.words[this.#header + Header.FirstChunk];
      chunk !== 0;
      chunk = heap.words[chunk]
    ) {
      for (
        let record = chunk + RECORD_WORDS;
        record < chunk + CHUNK_WORDS;
        record += RECORD_WORDS
      ) {
        const kind = -heap.words[record + Common.Tag];
        if (kind > 0) visit(record, kind);
      }
    }
  }

  /** This is not logged. If its thread dies midway, the next thread can run it again. */
  destroyAll(): void {
    let firstFree = 0;
    for (
      let chunk = heap.words[this.#header + Header.FirstChunk];
      chunk !== 0;
      chunk = heap.words[chunk]
    ) {
      firstFree = linkFree(chunk, firstFree);
    }
    heap.words[this.#header + Header.FirstFree] = firstFree;
  }

  #addChunk(): void {
    const chunk = allocateWords(CHUNK_WORDS);
    heap.words[chunk] = heap.words[this.#header + Header.FirstChunk];
    this.#log.set(this.#header + Header.FirstChunk, chunk);
    this.#log.set(this.#header + Header.FirstFree, linkFree(chunk, 0));
  }
}

/** Puts a whole chunk in front of a list of free records. */
function linkFree(chunk: number, rest: number): number {
  let first = rest;
  for (let record = chunk + CHUNK_WORDS - RECORD_WORDS; record > chunk; record -= RECORD_WORDS) {
    heap.words[record + Common.Tag] = first;
    first = record;
  }
  return first;
}
