// Turns preprocessed CUDA C++ into plain C++ that exports its kernels and variables to the addon.
//
// Every pass reads the tokens as the user wrote them, and only records its edits, which `render`
// applies at the end. docs/compiler.md gives the reasons for the order of the passes.
import type { Steps } from '../../../base/task.js';
import type { Manifest } from '../../../images/image.js';
import { tokenize } from '../../source/lexer.js';
import { PathSelector } from './execution-paths.js';
import { cpuProbeSource, Exports, type PlannedKernel } from './exports.js';
import { guardLocalArrays } from './local-arrays.js';
import { lowerExtensions } from './lower-extensions.js';
import type { MissingNames } from './missing-names.js';
import { parseDeclarations } from './parser.js';
import { headersFor, withHooks } from './prelude.js';
import type { Preprocessed } from './preprocess.js';
import { ReferenceGraph } from './reference-graph.js';
import { forEachInSlices, yieldToEventLoop } from './time-slices.js';
import { Tokens } from './tokens.js';
import { hasUnlistedVariables } from './unlisted-variables.js';
import { findUnsupported } from './unsupported.js';

/** What the code tells the checker of. */
export type Checks = 'none' | 'all' | 'all but local arrays';

export interface Translation {
  readonly text: string;
  /** The start of the text, which lacks the code that exports and runs the kernels. */
  readonly declarations: string;
  /** The headers of the prelude that the text needs, in the order to include them. */
  readonly headers: readonly string[];
  /** A kernel's index here is the tag of its probe. */
  readonly kernels: readonly PlannedKernel[];
  readonly variables: Manifest['variables'];
  readonly hasUnlistedVariables: boolean;
  readonly usesLockstep: boolean;
  readonly isChecked: boolean;
}

export function* translate(
  source: Preprocessed,
  instances: readonly string[],
  missing: MissingNames,
  checks: Checks = 'none',
): Steps<Translation> {
  const isChecked = checks !== 'none';
  const tokens = yield* Tokens.read(source.text);
  const declarations = yield* parseDeclarations(tokens);
  const graph = yield* ReferenceGraph.read(tokens, declarations);

  let hasUnlisted = false as boolean;
  yield* forEachInSlices(declarations, (declaration) => {
    hasUnlisted ||= hasUnlistedVariables(tokens, declaration);
    lowerExtensions(tokens, declaration);
    if (checks === 'all') guardLocalArrays(tokens, declaration);
  });
  const { features, removed } = yield* findUnsupported(tokens, declarations, graph, missing);

  const paths = yield* PathSelector.read(tokens, graph, source.pragmas, isChecked);
  const sharing = yield* graph.withUsersOf(yield* graph.mentioning(/^__shared__$/), 'by name');
  const exports = new Exports({ tokens, graph, paths, features, sharing });
  yield* exports.addKernels(declarations, instances, source.instances);
  const gone = new Set(removed);
  const variables = exports.addVariables(declarations.filter((each) => !gone.has(each)));

  // This must follow addKernels, which chooses each kernel's path.
  yield* paths.rewrite(declarations);
  yield* forEachInSlices(removed, ({ start, end }) => {
    tokens.erase(start, end);
  });

  const own = `${cpuProbeSource()}\n${yield* tokens.render()}`;
  const text = [own, ...exports.lines, ''].join('\n');
  // In a large module, choosing the headers takes a whole time slice.
  yield* yieldToEventLoop();
  const words = new Set([...graph.words, ...source.instances.flatMap(tokenize), ...source.pragmas]);
  const { usesFibers, usesLockstep } = paths;
  const parts = ['loop.h', ...(usesFibers ? ['fibers.h'] : []), ...headersFor(words)];
  const headers = withHooks(parts, { usesLockstep, isChecked });
  yield* yieldToEventLoop();
  return {
    text,
    declarations: own,
    headers,
    kernels: exports.kernels,
    variables,
    hasUnlistedVariables: hasUnlisted,
    usesLockstep,
    isChecked,
  };
}
