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
  /** Each thread's open graphs, oldest first. */
  graphs = [[], [], [], []];
  /** Each shared array, with how many references each thread has. */
  arrays = Array.from({ length: ARRAYS }, (_, array) => ({
    data: Array.from({ length: ELEMENTS }, (_, index) => initialValue(BUFFERS + array, index)),
    references: this.regions.map((_, thread) => Number(thread === sharerOf(array))),
    hasEnded: false,
  }));

  #oldestFirst;

  constructor(threadsOldestFirst) {
    this.#oldestFirst = threadsOldestFirst;
  }

  /** Returns the step's error code, or 'ok'. Only a capture looks at the real `outcome`. */
  apply(step, outcome) {
    try {
      return this[step.action](step, outcome) ?? 'ok';
    } catch (error) {
      if (error instanceof Refusal) return error.code;
      throw error;
    }
  }

  enter({ thread, clauses }) {
    for (const [{ owners }] of this.#enter(clauses, 'dynamic')) owners.push(thread);
  }

  exit({ thread, clauses }) {
    for (const [mapping, own] of this.#present(clauses)) {
      const deletes = own.some(({ options }) => options.delete);
      mapping.owners = deletes ? [] : this.#lessOne(mapping.owners, thread);
      mapping.dynamic = mapping.owners.length;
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

  /**
   * A capture looks its arrays up before the lock in which it takes effect, so another thread can
   * make it fail at any time. It must then hold nothing. But it may succeed only if all are present.
   */
  capture(step, outcome) {
    if (outcome !== 'ok') return 'ERR_NOT_PRESENT or ERR_PARTIAL_OVERLAP or ERR_STALE_HANDLE';
    if (this.#group(step.clauses).has(undefined)) throw new Refusal('ERR_NOT_PRESENT');
    const held = this.#present(step.clauses).map(([mapping]) => [mapping, []]);
    for (const [mapping] of held) mapping.hold++;
    this.graphs[step.thread].push({ step, held });
    return undefined;
  }

  replay({ thread }) {
    const graph = this.graphs[thread].at(-1);
    if (graph?.isStale) throw new Refusal('ERR_STALE_HANDLE');
    if (graph) [1, 2].forEach(() => this.launch(graph.step));
  }

  close({ thread }) {
    const graph = this.graphs[thread].shift();
    if (graph && !graph.isStale) this.#release(graph.held);
  }

  /** An aborted queue only reads what is modelled here, so it must change nothing. */
  abort() {}

  /** The thread ends. All that it has queued still happens, since other threads can see it. */
  terminate(thread) {
    for (const { held } of this.graphs[thread].splice(0)) this.regions[thread].push(held);
    for (const held of this.regions[thread].splice(0)) for (const [mapping] of held) mapping.hold--;
    for (const each of [...this.mappings, ...this.pins]) {
      each.owners = each.owners.filter((owner) => owner !== thread);
    }
    for (const mapping of this.mappings) mapping.dynamic = mapping.owners.length;
    this.mappings = this.mappings.filter(({ dynamic, hold }) => dynamic + hold > 0);
    this.pins = this.pins.filter(({ owners }) => owners.length > 0);
    this.arrays.forEach(({ references }, array) => {
      while (references[thread] > 0) this.free({ thread, array });
    });
  }

  pin({ thread, buffer, begin, end }) {
    if (begin === end) return;
    const found = holderOf(this.pins, { buffer, begin, end });
    if (found) found.owners.push(thread);
    else this.pins.push({ buffer, begin, end, owners: [thread] });
  }

  unpin(range) {
    if (range.begin === range.end) return;
    const found = holderOf(this.pins, range);
    if (!found) throw new Refusal('ERR_NOT_PRESENT');
    found.owners = this.#lessOne(found.owners, range.thread);
    if (found.owners.length === 0) this.pins.splice(this.pins.indexOf(found), 1);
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
    for (const graph of this.graphs.flat()) graph.isStale = true;
  }

  /** In the form of `observe` in run.js. */
  get state() {
    return {
      host: this.host.map((values) => [...values]),
      mappings: this.mappings
        .toSorted(byPlace)
        .map(({ buffer, begin, end, dynamic, hold, data }) => ({
          buffer,
          begin,
          end,
          dynamic,
          hold,
          data: [...data.subarray(begin, end)],
        })),
      arrays: this.arrays.map(({ data, hasEnded }) => (hasEnded ? 'ERR_STALE_HANDLE' : data)),
      pinnedBytes: this.pins.reduce((sum, { begin, end }) => sum + 4 * (end - begin), 0),
    };
  }

  /** A release takes the caller's own reference, or else the oldest thread's. */
  #lessOne(owners, caller) {
    const loser = [caller, ...this.#oldestFirst].find((thread) => owners.includes(thread));
    return loser === undefined ? [] : owners.toSpliced(owners.indexOf(loser), 1);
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
        fresh = {
          buffer,
          begin,
          end,
          dynamic: 0,
          hold: 0,
          owners: [],
          data: new Int32Array(ELEMENTS),
        };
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
