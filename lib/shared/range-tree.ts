// A splay tree of disjoint byte ranges, each in an address space. It splays top-down, so its depth
// costs no stack.
//
// Even a lookup rewrites links, so they are not logged. The tree instead notices that it was left
// half changed, or that a change was rolled back, and links its records afresh.
import { doubles, words } from './heap.js';
import type { Kind } from './records.js';
import type { Store } from './store.js';

/** The bytes from `start` up to `end`. Never empty. */
export interface Range {
  readonly space: number;
  readonly start: number;
  readonly end: number;
}

/** Words 7 to 12 are left to the record's own kind. */
const enum Node {
  Start = 0,
  End = 2,
  Space = 4,
  Left,
  Right,
}

const enum Header {
  Root,
  Size,
  /** Counts insertions and removals, in the log. */
  Changes,
  /** The count that the links reflect, or BUSY. */
  ChangesLinked,
  /** Where a splay gathers the nodes below its key, and those above. */
  Below,
  Above,
  Words,
}

const BUSY = -1;
const MOST_CHANGES = 0x3fffffff;

export const startOf = (node: number): number => doubles[(node + Node.Start) >> 1];
export const endOf = (node: number): number => doubles[(node + Node.End) >> 1];
export const spaceOf = (node: number): number => words[node + Node.Space];

export function rangeOf(node: number): Range {
  return { space: spaceOf(node), start: startOf(node), end: endOf(node) };
}

/** For a record that is new, and not yet in a tree. */
export function setRange(node: number, range: Range): void {
  doubles[(node + Node.Start) >> 1] = range.start;
  doubles[(node + Node.End) >> 1] = range.end;
  words[node + Node.Space] = range.space;
}

/** The word where native code may store the start of a range that is not yet in a tree. */
export const startWordOf = (node: number): number => node + Node.Start;

export function contains(node: number, range: Range): boolean {
  return startOf(node) <= range.start && range.end <= endOf(node);
}

export function isExactly(node: number, range: Range): boolean {
  return startOf(node) === range.start && range.end === endOf(node);
}

/** Negative if the range lies below the node, positive if above, and zero if they overlap. */
export function compare(range: Range, node: number): number {
  const bySpace = range.space - spaceOf(node);
  if (bySpace !== 0) return bySpace;
  if (range.end <= startOf(node)) return -1;
  return range.start >= endOf(node) ? 1 : 0;
}

/** Holds exactly the records of one kind. */
export class RangeTree {
  readonly #store: Store;
  readonly #kind: Kind;
  readonly #header: number;
  readonly #key = { space: 0, start: 0.5, end: 0.5 };

  constructor(store: Store, kind: Kind) {
    this.#store = store;
    this.#kind = kind;
    this.#header = store.claimFields(Header.Words);
  }

  get size(): number {
    this.#repair();
    return words[this.#header + Header.Size];
  }

  /** A node that overlaps the range, or zero. */
  find(range: Range): number {
    this.#repair();
    const root = words[this.#header + Header.Root];
    if (root === 0 || compare(range, root) === 0) return root;
    this.#beginLinking();
    const found = this.#splay(root, range);
    words[this.#header + Header.Root] = found;
    this.#endLinking();
    return compare(range, found) === 0 ? found : 0;
  }

  /** A new record for a range that overlaps none. */
  add(range: Range): number {
    this.#repair();
    const node = this.#store.records.create(this.#kind);
    setRange(node, range);
    this.#insert(node, range);
    return node;
  }

  /** Gives a record this tree's kind. Its range overlaps none. */
  adopt(node: number): void {
    this.#repair();
    this.#store.records.change(node, this.#kind);
    this.#insert(node, this.#keyOf(node));
  }

  /** The caller then destroys the record, or changes its kind. */
  remove(node: number): void {
    this.#repair();
    this.#beginChange(-1);
    const top = words[this.#header + Header.Root];
    if (top !== node) this.#splay(top, this.#keyOf(node));
    let root = words[node + Node.Right];
    if (words[node + Node.Left] !== 0) {
      root = this.#splay(words[node + Node.Left], this.#keyOf(node));
      words[root + Node.Right] = words[node + Node.Right];
    }
    words[this.#header + Header.Root] = root;
    this.#endLinking();
  }

  /** In order of space, then address. */
  nodes(): number[] {
    this.#repair();
    const ordered: number[] = [];
    const ancestors: number[] = [];
    let node: number | undefined = words[this.#header + Header.Root];
    for (;;) {
      for (; node !== 0; node = words[node + Node.Left]) ancestors.push(node);
      node = ancestors.pop();
      if (node === undefined) return ordered;
      ordered.push(node);
      node = words[node + Node.Right];
    }
  }

  #insert(node: number, range: Range): void {
    this.#beginChange(1);
    this.#link(node, range);
    this.#endLinking();
  }

  #link(node: number, range: Range): void {
    let root = words[this.#header + Header.Root];
    words[node + Node.Left] = words[node + Node.Right] = 0;
    if (root !== 0) {
      root = this.#splay(root, range);
      const near = compare(range, root) < 0 ? Node.Left : Node.Right;
      words[node + near] = words[root + near];
      words[node + opposite(near)] = root;
      words[root + near] = 0;
    }
    words[this.#header + Header.Root] = node;
  }

  /** Returns the new root of the subtree: a node that overlaps the key, or else a neighbour. */
  #splay(subtree: number, key: Range): number {
    const heap = words;
    const header = this.#header;
    // The links where the next node below the key goes, and the next above.
    let below = header + Header.Below;
    let above = header + Header.Above;
    let node = subtree;
    let order = compare(key, node);
    while (order !== 0) {
      const side = order < 0 ? Node.Left : Node.Right;
      let child = heap[node + side];
      if (child === 0) break;
      let childOrder = compare(key, child);
      if (childOrder !== 0 && childOrder < 0 === order < 0) {
        heap[node + side] = heap[child + opposite(side)];
        heap[child + opposite(side)] = node;
        node = child;
        child = heap[node + side];
        if (child === 0) break;
        childOrder = compare(key, child);
      }
      if (order < 0) {
        heap[above] = node;
        above = node + Node.Left;
      } else {
        heap[below] = node;
        below = node + Node.Right;
      }
      node = child;
      order = childOrder;
    }
    heap[below] = heap[node + Node.Left];
    heap[above] = heap[node + Node.Right];
    heap[node + Node.Left] = heap[header + Header.Below];
    heap[node + Node.Right] = heap[header + Header.Above];
    return node;
  }

  #keyOf(node: number): Range {
    const key = this.#key;
    key.space = spaceOf(node);
    key.start = startOf(node);
    key.end = endOf(node);
    return key;
  }

  #beginChange(added: number): void {
    const { log } = this.#store;
    const header = this.#header;
    log.set(header + Header.Changes, (words[header + Header.Changes] + 1) & MOST_CHANGES);
    this.#beginLinking();
    words[header + Header.Size] += added;
  }

  #beginLinking(): void {
    words[this.#header + Header.ChangesLinked] = BUSY;
  }

  #endLinking(): void {
    words[this.#header + Header.ChangesLinked] = words[this.#header + Header.Changes];
  }

  #repair(): void {
    if (words[this.#header + Header.ChangesLinked] !== words[this.#header + Header.Changes]) {
      this.#relink();
    }
  }

  #relink(): void {
    this.#beginLinking();
    words[this.#header + Header.Root] = words[this.#header + Header.Size] = 0;
    this.#store.records.forEach((record, kind) => {
      if (kind !== this.#kind) return;
      this.#link(record, this.#keyOf(record));
      words[this.#header + Header.Size]++;
    });
    this.#endLinking();
  }
}

function opposite(side: Node): number {
  return Node.Left + Node.Right - side;
}
