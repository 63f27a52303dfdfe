// What the mapping rules say, one step after another, with no threads and no queues.
import { ARRAYS, BUFFERS, ELEMENTS, initialValue, sharerOf } from './program.js';

/** Not an Error, whose stack would be most of the model's cost. */
class Refusal {
  constructor(code) {
    this.code = code;
  }
}

const overlaps = (a, b) => a.buffer === b.buffer && a.begin < b.end && b.begin < a.end;
const holds = (outer, inner) => outer.begin <= inner.begin && inner.end <= outer.end;
const byPlace = (a, b) => a.buffer - b.buffer || a.begin - b.begin;
const uploads = ({ type }) => type === 'to' || type === 'tofrom';
const downloads = ({ type }) => type === 'from' || type === 'tofrom';

function holderOf(ranges, range) {
  const found = ranges.find((other) => overlaps(other, range));
  if (found && !holds(found, range)) throw new Refusal('ERR_PARTIAL_OVERLAP');
  return found;
}

export class Model {
  host = Array.from({ length: BUFFERS }, (_, buffer) =>
    Int32Array.from({ length: ELEMENTS }, (_, index) => initialValue(buffer, index)),
  );
  mappings = [];
  pins = [];
  /** Each thread's open regions. */
  regions = [[], [], [], []];
  /** Each shared array, with how many references each thread has. */
  arrays = Array.from({ length: ARRAYS }, (_, array) => ({
    data: Array.from({ length: ELEMENTS }, (_, index) => initialValue(BUFFERS + array, index)),
    references: this.regions.map((_, thread) => Number(thread === sharerOf(array))),
    hasEnded: false,
  }));

  /** Returns the step's error code, or 'ok'. */
  apply(step) {
    try {
      return this[step.action](step) ?? 'ok';
    } catch (error) {
      if (error instanceof Refusal) return error.code;
      throw error;
    }
  }

  enter({ clauses }) {
    this.#enter(clauses, 'dynamic');
  }

  exit({ clauses }) {
    for (const [mapping, own] of this.#present(clauses)) {
      const deletes = own.some(({ options }) => options.delete);
      mapping.dynamic = deletes ? 0 : Math.max(0, mapping.dynamic - 1);
      this.#leave(mapping, own);
    }
  }

  update({ clauses }) {
    for (const [mapping, own] of this.#present(clauses)) {
      own.filter(uploads).forEach((clause) => this.#upload(mapping, clause));
      own.filter(downloads).forEach((clause) => this.#download(mapping, clause));
    }
  }

  /** Its kernel adds to every element of both arguments, so kernels on different queues commute. */
  launch({ clauses, value }) {
    const held = this.#enter(clauses, 'hold');
    for (const [{ data }, own] of held) {
      for (const { begin, end } of own) for (let i = begin; i < end; i++) data[i] += value;
    }
    this.#release(held);
  }

  begin({ thread, clauses }) {
    this.regions[thread].push(this.#enter(clauses, 'hold'));
  }

  end({ thread }) {
    const held = [...(this.regions[thread].shift() ?? [])];
    const isLive = ([mapping]) => this.mappings.includes(mapping);
    const losesResults = held.some((entry) => !isLive(entry) && entry[1].some(downloads));
    this.#release(held.filter(isLive));
    return losesResults ? 'ERR_STALE_HANDLE' : undefined;
  }

  pin({ buffer, begin, end }) {
    if (begin === end) return;
    const found = holderOf(this.pins, { buffer, begin, end });
    if (found) found.count++;
    else this.pins.push({ buffer, begin, end, count: 1 });
  }

  unpin(range) {
    if (range.begin === range.end) return;
    const found = holderOf(this.pins, range);
    if (!found) throw new Refusal('ERR_NOT_PRESENT');
    if (--found.count === 0) this.pins.splice(this.pins.indexOf(found), 1);
  }

  open({ thread, array }) {
    this.#live(array).references[thread]++;
  }

  /** This and addToShared do nothing in a thread that has no reference. */
  free({ thread, array }) {
    const { references } = this.arrays[array];
    if (references[thread] === 0) return;
    references[thread]--;
    this.arrays[array].hasEnded ||= references.every((count) => count === 0);
  }

  addToShared({ thread, array, begin, end, value }) {
    if (this.arrays[array].references[thread] === 0) return;
    const { data } = this.#live(array);
    for (let i = begin; i < end; i++) data[i] += value;
  }

  wait() {}

  shutdown() {
    this.mappings = [];
    for (const array of this.arrays) array.hasEnded = true;
  }

  /** In the form of `observe` in run.js. */
  get state() {
    return {
      host: this.host.map((values) => [...values]),
      mappings: this.mappings.toSorted(byPlace).map(({ data, ...mapping }) => ({
        ...mapping,
        data: [...data.subarray(mapping.begin, mapping.end)],
      })),
      arrays: this.arrays.map(({ data, hasEnded }) => (hasEnded ? 'ERR_STALE_HANDLE' : data)),
      pinnedBytes: this.pins.reduce((sum, { begin, end }) => sum + 4 * (end - begin), 0),
    };
  }

  #live(array) {
    if (this.arrays[array].hasEnded) throw new Refusal('ERR_STALE_HANDLE');
    return this.arrays[array];
  }

  /** Refuses a bad call, and returns the clauses of each mapping. Absent ones are under undefined. */
  #group(clauses) {
    const groups = new Map();
    const refusals = new Set();
    for (const clause of clauses.filter(({ begin, end }) => begin < end).sort(byPlace)) {
      const mapping = this.mappings.find((other) => overlaps(other, clause));
      if (mapping && !holds(mapping, clause)) refusals.add('ERR_PARTIAL_OVERLAP');
      if (!mapping && clause.options.present) refusals.add('ERR_NOT_PRESENT');
      groups.set(mapping, [...(groups.get(mapping) ?? []), clause]);
    }
    // With two mistakes in one call, either may be told.
    if (refusals.size > 0) throw new Refusal([...refusals].join(' or '));
    return groups;
  }

  #present(clauses) {
    return [...this.#group(clauses)].filter(([mapping]) => mapping);
  }

  #enter(clauses, count) {
    const groups = this.#group(clauses);
    const absent = groups.get(undefined) ?? [];
    groups.delete(undefined);
    let fresh;
    for (const clause of absent) {
      const { buffer, begin, end } = clause;
      if (!fresh || !overlaps(fresh, clause)) {
        fresh = { buffer, begin, end, dynamic: 0, hold: 0, data: new Int32Array(ELEMENTS) };
        this.mappings.push(fresh);
        groups.set(fresh, []);
      }
      fresh.end = Math.max(fresh.end, end);
      groups.get(fresh).push(clause);
    }
    for (const [mapping, own] of groups) {
      const isNew = mapping.dynamic + mapping.hold === 0;
      for (const clause of own.filter(uploads))
        if (isNew || clause.options.always) this.#upload(mapping, clause);
      mapping[count]++;
    }
    return groups;
  }

  #release(held) {
    for (const [mapping, own] of held) {
      mapping.hold--;
      this.#leave(mapping, own);
    }
  }

  #leave(mapping, own) {
    const ends = mapping.dynamic + mapping.hold === 0;
    for (const clause of own.filter(downloads))
      if (ends || clause.options.always) this.#download(mapping, clause);
    if (ends) this.mappings.splice(this.mappings.indexOf(mapping), 1);
  }

  #upload({ data }, { buffer, begin, end }) {
    data.set(this.host[buffer].subarray(begin, end), begin);
  }

  #download({ data }, { buffer, begin, end }) {
    this.host[buffer].set(data.subarray(begin, end), begin);
  }
}
