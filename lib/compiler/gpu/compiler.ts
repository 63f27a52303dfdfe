// What the NVIDIA and AMD compilers share: each runs a vendor's library, found at its first use.
import { digest } from '../../base/digest.js';
import { OffloadError } from '../../base/errors.js';
import type { Steps } from '../../base/task.js';
import type { Compiled, Compiler, Source } from '../compiler.js';
import type { Installation, Search } from './search.js';

export interface Vendor<T extends Installation> {
  search(): Search<T>;
  /** Stands for the search in the identity. It may leave out what is unlikely to be used. */
  readonly glance?: () => unknown;
  /** All that the output depends on, besides the source, the installations and our own code. */
  settings(): unknown;
  compile(found: Search<T>, source: Source, instances: readonly string[]): Steps<Compiled>;
}

export function vendorCompiler<T extends Installation>(vendor: Vendor<T>): Compiler {
  let search: Search<T> | undefined;
  let identity: string | undefined;
  const found = (): Search<T> => (search ??= vendor.search());
  return {
    get identity(): string {
      const look = vendor.glance ?? ((): unknown => found().installations);
      return (identity ??= digest(JSON.stringify([vendor.settings(), look()])));
    },
    *compile(source, instances): Steps<Compiled> {
      const tried = found();
      try {
        return yield* vendor.compile(tried, source, instances);
      } catch (error) {
        // The compiler or its headers may have been installed or replaced since the search.
        search = identity = undefined;
        const now = vendor.search();
        if (JSON.stringify(now.installations) === JSON.stringify(tried.installations)) throw error;
        // The cache has already made its key from the old identity.
        return { ...(yield* vendor.compile(now, source, instances)), uncacheable: true };
      }
    },
  };
}

/** `problems` says, for each library that was found, why it will not do. */
export function noCompiler(
  need: string,
  places: readonly string[],
  problems: ReadonlyMap<string, string>,
  advice: string,
): OffloadError {
  const lines = [
    `${need}, and no usable one was found in:`,
    ...places.map((place) => `  ${place}`),
    ...Array.from(problems, ([library, problem]) => `${library} was passed over: ${problem}`),
    advice,
  ];
  return new OffloadError('ERR_NO_COMPILER', lines.join('\n'));
}
