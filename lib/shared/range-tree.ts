// A splay tree of disjoint byte ranges, each in an address space. It splays top-down, so its depth
// costs no stack.
//
// Even a lookup rewrites links, so they are not logged. The tree instead notices that it was left
// half changed, or that a change was rolled back, and links its records afresh.
import { heap } from './heap.js';
import { Kind, RangeField } from './record-layouts.js';
import type { Store } from './store.js';

/** The bytes from `start` up to `end`. Never empty. */
export interface Range {
  readonly space: number;
  readonly start: number;
  readonly end: number;
}

const enum Header {
  Root,
  Size,
  /** Counts insertions and removals. It is logged, so a rollback makes it differ from the next. */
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

export const startOf = (node: number): number => heap.doubles[(node + RangeField.Start) >> 1];
export const endOf = (node: number): number => heap.doubles[(node + RangeField.End) >> 1];
export const spaceOf = (node: number): number => heap.words[node + RangeField.Space];

export function rangeOf(node: number): Range {
  return { space: spaceOf(node), start: startOf(node), end: endOf(node) };
}

/** This is not logged, so the record must not be in a tree yet. */
export function setRange(node: number, range: Range): void {
  heap.doubles[(node + RangeField.Start) >> 1] = range.start;
  heap.doubles[(node + RangeField.End) >> 1] = range.end;
  heap.words[node + RangeField.Space] = range.space;
}

/** The word where native code may store the start of a range that is not yet in a tree. */
export const startWordOf = (node: number): number => node + RangeField.Start;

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

/** Every record of its kind is in the tree, which is how it can be rebuilt. */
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
    return heap.words[this.#header + Header.Size];
  }

  /** A node that overlaps the range, or zero. */
  find(range: Range): number {
    this.#repair();
    const root = heap.words[this.#header + Header.Root];
    if (root === 0 || compare(range, root) === 0) return root;
    this.#beginLinking();
    const found = this.#splay(root, range);
    heap.words[this.#header + Header.Root] = found;
    this.#endLinking();
    return compare(range, found) === 0 ? found : 0;
  }

  /** Creates a record for a range, or reuses `spare`. The range must overlap no node. */
  add(range: Range, spare = 0): number {
    this.#repair();
    const { records } = this.#store;
    const node = spare === 0 ? records.create(this.#kind) : records.reuse(spare, this.#kind);
    setRange(node, range);
    this.#insert(node, range);
    return node;
  }

  /** Moves an existing record into the tree, and gives it the tree's kind. It must overlap no node. */
  adopt(node: number): void {
    this.#repair();
    this.#store.records.change(node, this.#kind);
    this.#insert(node, this.#keyOf(node));
  }

  /** The caller then destroys the record, or changes its kind. */
  remove(node: number): void {
    this.#repair();
    this.#beginChange(-1);
    const top = heap.words[this.#header + Header.Root];
    if (top !== node) this.#splay(top, this.#keyOf(node));
    let root = heap.words[node + RangeField.Right];
    if (heap.words[node + RangeField.Left] !== 0) {
      root = this.#splay(heap.words[node + RangeField.Left], this.#keyOf(node));
      heap.words[root + RangeField.Right] = heap.words[node + RangeField.Right];
    }
    heap.words[this.#header + Header.Root] = root;
    this.#endLinking();
  }

  /** Every node, in order of space and then address. */
  nodes(): number[] {
    this.#repair();
    const ordered: number[] = [];
    const ancestors: number[] = [];
    let node: number | undefined = heap.words[this.#header + Header.Root];
    for (;;) {
      for (; node !== 0; node = heap.words[node + RangeField.Left]) ancestors.push(node);
      node = ancestors.pop();
      if (node === undefined) return ordered;
      ordered.push(node);
      node = heap.words[node + RangeField.Right];
    }
  }

  #insert(node: number, range: Range): void {
    this.#beginChange(1);
    this.#link(node, range);
    this.#endLinking();
  }

  #link(node: number, range: Range): void {
    let root = heap.words[this.#header + Header.Root];
    heap.words[node + RangeField.Left] = heap.words[node + RangeField.Right] = 0;
    if (root !== 0) {
      root = this.#splay(root, range);
      const near = compare(range, root) < 0 ? RangeField.Left : RangeField.Right;
      heap.words[node + near] = heap.words[root + near];
      heap.words[node + opposite(near)] = root;
      heap.words[root + near] = 0;
    }
    heap.words[this.#header + Header.Root] = node;
  }

  /** Returns the new root of the subtree: a node that overlaps the key, or else a neighbour. */
  #splay(subtree: number, key: Range): number {
    const { words } = heap;
    const header = this.#header;
    // The links where the next node below the key goes, and the next above.
    let below = header + Header.Below;
    let above = header + Header.Above;
    let node = subtree;
    let order = compare(key, node);
    while (order !== 0) {
      const side = order < 0 ? RangeField.Left : RangeField.Right;
      let child = words[node + side];
      if (child === 0) break;
      let childOrder = compare(key, child);
      if (childOrder !== 0 && childOrder < 0 === order < 0) {
        words[node + side] = words[child + opposite(side)];
        words[child + opposite(side)] = node;
        node = child;
        child = words[node + side];
        if (child === 0) break;
        childOrder = compare(key, child);
      }
      if (order < 0) {
        words[above] = node;
        above = node + RangeField.Left;
      } else {
        words[below] = node;
        below = node + RangeField.Right;
      }
      node = child;
      order = childOrder;
    }
    words[below] = words[node + RangeField.Left];
    words[above] = words[node + RangeField.Right];
    words[node + RangeField.Left] = words[header + Header.Below];
    words[node + RangeField.Right] = words[header + Header.Above];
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
    log.set(header + Header.Changes, (heap.words[header + Header.Changes] + 1) & MOST_CHANGES);
    this.#beginLinking();
    heap.words[header + Header.Size] += added;
  }

  #beginLinking(): void {
    heap.words[this.#header + Header.ChangesLinked] = BUSY;
  }

  #endLinking(): void {
    heap.words[this.#header + Header.ChangesLinked] = heap.words[this.#header + Header.Changes];
  }

  #repair(): void {
    if (
      heap.words[this.#header + Header.ChangesLinked] !== heap.words[this.#header + Header.Changes]
    ) {
      this.#relink();
    }
  }

  #relink(): void {
    this.#beginLinking();
    heap.words[this.#header + Header.Root] = heap.words[this.#header + Header.Size] = 0;
    this.#store.records.forEach((record, kind) => {
      if (kind !== this.#kind) return;
      this.#link(record, this.#keyOf(record));
      heap.words[this.#header + Header.Size]++;
    });
    this.#endLinking();
  }
}

function opposite(side: RangeField): number {
  return RangeField.Left + RangeField.Right - side;
}
