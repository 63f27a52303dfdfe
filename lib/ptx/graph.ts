// Searches of directed graphs. None recurses, since a kernel may have any number of blocks.

type Successors<Node> = (node: Node) => readonly Node[];

/** The roots, and all that they lead to. */
export function reachable<Node>(roots: Iterable<Node>, successors: Successors<Node>): Set<Node> {
  const found = new Set(roots);
  for (const node of found) for (const next of successors(node)) found.add(next);
  return found;
}

export function predecessorsIn<Node>(
  nodes: Iterable<Node>,
  successors: Successors<Node>,
): Successors<Node> {
  const predecessors = new Map<Node, Node[]>();
  for (const node of nodes) {
    for (const next of successors(node)) {
      if (!predecessors.get(next)?.push(node)) predecessors.set(next, [node]);
    }
  }
  return (node) => predecessors.get(node) ?? [];
}

/**
 * The strongly connected components that `root` leads to, by Tarjan's algorithm. They come in
 * topological order, and each starts with the node by which it was entered. Of two successors that
 * could go either way, the later one comes first.
 */
export function components<Node>(root: Node, successors: Successors<Node>): Node[][] {
  const found: Node[][] = [];
  const numbers = new Map<Node, number>();
  const unassigned: Node[] = [];
  const path: { rest: Node[]; number: number; lowest: number; depth: number }[] = [];
  const enter = (node: Node): void => {
    const [number, depth] = [numbers.size, unassigned.length];
    numbers.set(node, number);
    unassigned.push(node);
    path.push({ rest: successors(node).toReversed(), number, lowest: number, depth });
  };

  enter(root);
  for (let step = path.at(-1); step; step = path.at(-1)) {
    const next = step.rest.pop();
    if (next !== undefined) {
      const number = numbers.get(next);
      if (number === undefined) enter(next);
      else step.lowest = Math.min(step.lowest, number);
      continue;
    }
    path.pop();
    if (step.lowest < step.number) {
      const parent = path[path.length - 1];
      parent.lowest = Math.min(parent.lowest, step.lowest);
      continue;
    }
    const component = unassigned.splice(step.depth);
    for (const node of component) numbers.set(node, Infinity);
    found.push(component);
  }
  return found.reverse();
}

export function isCycle<Node>(component: readonly Node[], successors: Successors<Node>): boolean {
  return component.length > 1 || successors(component[0]).includes(component[0]);
}

/** Reads a key that the map is known to have. */
export function lookUp<Key, Value>(map: ReadonlyMap<Key, Value>, key: Key): Value {
  const value = map.get(key);
  if (value === undefined) throw new Error('The translator has lost track of a value.');
  return value;
}

/** Reads a key, after adding it if it is new. */
export function obtain<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}
