// What a backend's compiler takes and gives.
import type { Steps } from '../base/task.js';
import type { Image } from '../images/image.js';

export interface Source {
  readonly text: string;
  /** The name of the source in the compiler's log. */
  readonly fileName: string;
  /** These paths are absolute. For a source from a file, that file's folder comes first. */
  readonly includeDirs: readonly string[];
  readonly defines: Readonly<Record<string, string>>;
  readonly fastMath: boolean;
  readonly debug?: true;
  /** For debugging a source that has no file: the path of a copy, which source/listing.ts writes. */
  readonly listing?: string;
  /** Extra options, by device kind. */
  readonly flags: Readonly<Partial<Record<string, readonly string[]>>>;
}

export interface Compiled extends Image {
  /** Every file that the result depends on, and every path where a new file would change it. */
  readonly dependencies: readonly string[];
  /** This is set if `dependencies` may be incomplete, or the compiler changed meanwhile. */
  readonly uncacheable?: boolean;
  /** What to tell the user of a source that did compile. */
  readonly warning?: string;
}

/** A compiler for one target. Compilers know nothing of the cache, which wraps them. */
export interface Compiler {
  /** Changes with the installed compiler and the target. release.ts covers our own code. */
  readonly identity: string;
  /**
   * The manifest lists every kernel that is not a template, and each of `instances`. Throws
   * ERR_COMPILE, ERR_NO_COMPILER, or ERR_SYMBOL_NOT_FOUND for an instance of no known template.
   */
  compile(source: Source, instances: readonly string[]): Steps<Compiled>;
}
