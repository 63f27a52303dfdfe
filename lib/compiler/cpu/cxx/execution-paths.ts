// Chooses each kernel's execution path, which is the way that the CPU runs the threads of a block.
// A kernel gets the fastest path that is right for everything that it can reach.
import type { Steps } from '../../../base/task.js';
import type { KernelEntry } from '../../../images/image.js';
import { type Idiom, rewriteIdiom } from './idioms.js';
import type { Declaration } from './parser.js';
import { type Findings, LOOP, type ReferenceGraph } from './reference-graph.js';
import { forEachInSlices } from './time-slices.js';
import type { Tokens } from './tokens.js';
import { insertYieldPoints } from './yield-points.js';

/** The C++ class of each path, in loop.h, fibers.h or lockstep.h. */
const CLASSES = {
  loop: 'Loop',
  'tracked loop': 'TrackedLoop',
  fibers: 'Fibers',
  lockstep: 'Lockstep',
} as const;

type Described = NonNullable<KernelEntry['path']>;

export interface ExecutionPath extends Described {
  readonly name: keyof typeof CLASSES;
  /**
   * If this is set, and the compiler finds that the parameters' types suit it, IndexRange in loop.h
   * runs the kernel instead.
   */
  readonly idiom?: Idiom;
  readonly isChecked?: boolean;
}

/** The words that decide a kernel's path, if it can reach them. */
const TRAITS = {
  volatile: /^(?:volatile|add_(?:volatile|cv)(?:_t)?)$/,
  waits:
    /^__(?:syncthreads\w*|syncwarp|activemask|nanosleep|(?:shfl|ballot|all|any|uni|match|reduce)\w*_sync)$/,
  waitsInGroup:
    /^(?:sync|shfl\w*|ballot|all|any|match_\w+|reduce|\w+clusive_scan|coalesced_threads|\w+_partition)$/,
  polls: /^(?:atomic[A-Z]\w*|__ldc[vg]|__threadfence\w*)$/,
  loops: new RegExp(`^${LOOP}$`),
  cannotRepeat: /^(?:atomic[A-Z]\w*|printf|malloc|free|new|delete)$/,
  shared: /^__shared__$/,
};
type Trait = keyof typeof TRAITS;

/** The pragmas that go around the code of a kernel in lockstep. */
const UNOPTIMISED = {
  gcc: ['_Pragma("GCC push_options") _Pragma("GCC optimize 0")', '_Pragma("GCC pop_options")'],
  clang: ['_Pragma("clang optimize off")', '_Pragma("clang optimize on")'],
};

export function classOf({ name, idiom, isChecked }: ExecutionPath): string {
  const plain = `__offload::${CLASSES[name]}`;
  if (isChecked) return `__offload::Checked<${plain}, ${String(name !== 'lockstep')}>::Path`;
  if (idiom === undefined) return plain;
  return `__offload::IndexRangeOr<${String(idiom.limitParameter)}, ${String(idiom.isGridStride)}, ${plain}>::Path`;
}

/**
 * Describes the path for the manifest. `usesIndexRange` comes from the compiled kernel's record.
 */
export function describePath(
  { name, reason, idiom }: ExecutionPath,
  usesIndexRange: boolean,
): Described {
  if (idiom === undefined) return { name, reason };
  if (!usesIndexRange) return { name, reason: "its parameters' types do not suit a faster path" };
  return idiom.isGridStride
    ? { name: 'rounds', reason: 'it is one plain grid-stride loop' }
    : { name: 'bounded loop', reason: 'it opens by testing its index against a parameter' };
}

export class PathSelector {
  /** Whether any kernel so far needs fibers.h. */
  usesFibers = false;
  readonly #tokens: Tokens;
  readonly #graph: ReferenceGraph;
  readonly #pragmas: ReadonlySet<string>;
  readonly #isChecked: boolean;
  readonly #findings = new Map<Trait, Findings>();
  readonly #idioms = new Map<Declaration, Idiom | undefined>();
  readonly #onFibers: Declaration[] = [];
  readonly #spinning: Declaration[] = [];
  readonly #inLockstep: Declaration[] = [];

  private constructor(
    tokens: Tokens,
    graph: ReferenceGraph,
    pragmas: ReadonlySet<string>,
    isChecked: boolean,
  ) {
    this.#isChecked = isChecked;
    this.#tokens = tokens;
    this.#graph = graph;
    this.#pragmas = pragmas;
  }

  static *read(
    tokens: Tokens,
    graph: ReferenceGraph,
    pragmas: ReadonlySet<string>,
    isChecked: boolean,
  ): Steps<PathSelector> {
    const paths = new PathSelector(tokens, graph, pragmas, isChecked);
    const hasGroups = tokens.list.includes('cooperative_groups');
    for (const [trait, pattern] of Object.entries(TRAITS) as [Trait, RegExp][]) {
      if (trait === 'waitsInGroup' && !hasGroups) continue;
      const seeds = yield* graph.mentioning(pattern);
      paths.#findings.set(trait, yield* graph.withUsersOf(seeds, 'in any way'));
      // A barrier needs fibers.h to compile, even in code that no exported kernel reaches.
      if (trait.startsWith('waits') && seeds.size > 0) paths.usesFibers = true;
    }
    return paths;
  }

  get usesLockstep(): boolean {
    return this.#inLockstep.length > 0;
  }

  /**
   * `words` are the tokens of a template instance's arguments. Returns undefined if the kernel
   * needs lockstep and this compiler cannot provide it.
   */
  choose(definitions: readonly Declaration[], words: readonly string[]): ExecutionPath | undefined {
    const isChecked = this.#isChecked;
    const roots = [...definitions, ...this.#graph.calledFor(words)];
    const find = (trait: Trait): string | undefined =>
      words.find((word) => TRAITS[trait].test(word)) ??
      roots.map((root) => this.#findings.get(trait)?.get(root)).find(Boolean);
    const onFibers = (name: 'fibers' | 'lockstep', reason: string): ExecutionPath => {
      this.usesFibers = true;
      this.#onFibers.push(...roots);
      return { name, reason, isChecked };
    };

    if (this.#pragmas.has('plain_fibers'))
      return onFibers('fibers', 'OFFLOAD_PLAIN_FIBERS is defined');
    if (find('volatile') && !this.#pragmas.has('hides_volatile')) {
      this.#inLockstep.push(...roots);
      return onFibers('lockstep', 'it can reach something volatile');
    }
    if (find('volatile') && find('shared')) return undefined;
    const poll = find('loops') && (find('volatile') ?? find('polls'));
    if (poll) this.#spinning.push(...roots);
    const wait = find('waits') ?? find('waitsInGroup');
    if (wait) return onFibers('fibers', `it can reach ${wait}`);
    if (poll) return onFibers('fibers', `it can reach a loop and ${poll}, so it may wait`);
    if (isChecked) return { name: 'tracked loop', reason: 'it is checked', isChecked };
    const once = find('cannotRepeat') ?? find('volatile');
    if (once) return { name: 'tracked loop', reason: `it can reach ${once}` };
    // An idiom skips some threads and reorders the rest, which would puzzle whoever steps through.
    if (this.#pragmas.has('debug')) return { name: 'tracked loop', reason: 'it is for debugging' };
    // Only a compiler could tell which of several templates an instance comes from.
    const idiom = definitions.length === 1 ? this.#idiomOf(definitions[0]) : undefined;
    return { name: 'loop', reason: 'its threads never wait for each other', idiom };
  }

  /** Makes the edits that the chosen paths need. Call it after `choose` has seen every kernel. */
  *rewrite(declarations: readonly Declaration[]): Steps<void> {
    const tokens = this.#tokens;
    yield* forEachInSlices(yield* this.#graph.reachableFrom(this.#onFibers), ({ start, end }) => {
      // Drop __restrict__. It promises that nothing else writes there, but other fibers do.
      for (let at = start; at < end; at++) {
        if (/^__restrict(?:__)?$/.test(tokens.list[at])) tokens.remove(at);
      }
    });
    const yielding = yield* this.#graph.reachableFrom([...this.#spinning, ...this.#inLockstep]);
    yield* forEachInSlices(yielding, (declaration) => {
      insertYieldPoints(tokens, declaration);
    });
    if (!this.usesLockstep) return;
    const instrumented = yield* this.#graph.reachableFrom(this.#inLockstep);
    const [before, after] = UNOPTIMISED[this.#pragmas.has('clang') ? 'clang' : 'gcc'];
    yield* forEachInSlices(declarations, (declaration) => {
      const { start, head, parameters, body, end } = declaration;
      if (instrumented.has(declaration)) {
        tokens.prepend(start, before);
        tokens.append(end - 1, after);
      } else if (body !== undefined && !this.#isChecked) {
        const space = tokens.list.slice(head, parameters).findIndex((word) => {
          return word === '__global__' || word === '__device__';
        });
        if (space >= 0) tokens.append(head + space, 'OFFLOAD_UNINSTRUMENTED');
      }
    });
  }

  #idiomOf(kernel: Declaration): Idiom | undefined {
    if (!this.#idioms.has(kernel))
      this.#idioms.set(kernel, rewriteIdiom(this.#tokens, kernel, this.#graph));
    return this.#idioms.get(kernel);
  }
}
