// Keeps compiled kernels on disk, for later processes.
import { attempt } from '../../base/attempt.js';
import { digest } from '../../base/digest.js';
import type { Steps } from '../../base/task.js';
import type { Manifest } from '../../images/image.js';
import type { Compiled, Compiler } from '../compiler.js';
import { COMPILER_RELEASE } from '../release.js';
import { type FileState, fileState, isUnchanged, touchedSince } from './files.js';
import { CacheStore } from './store.js';

/** An entry is stored as a line of JSON, followed by the image's bytes. */
interface Entry {
  readonly files: readonly FileState[];
  /**
   * This is absent if a file may have changed during the compile. The entry then only tells the
   * next compile which files to check before it starts.
   */
  readonly manifest?: Manifest;
  readonly warning?: string;
  readonly bytes: Uint8Array;
}

/** Wraps a compiler, so that it reuses what any process of this user has already compiled. */
export function cached(compiler: Compiler): Compiler {
  return {
    get identity(): string {
      return compiler.identity;
    },
    compile(source, instances): Steps<Compiled> {
      // Flags may hold relative paths, so the working directory is then part of the key.
      const hasFlags = Object.keys(source.flags).length > 0;
      const folder = hasFlags ? attempt(() => process.cwd()) : undefined;
      const inputs = [compiler.identity, source, instances, folder];
      return compileOrReuse(inputs, () => compiler.compile(source, instances));
    },
  };
}

/** `inputs` hold all that decides the result, besides our own code and the files that it reads. */
export function* compileOrReuse(
  inputs: readonly unknown[],
  compile: () => Steps<Compiled>,
): Steps<Compiled> {
  const store = CacheStore.open();
  if (store === undefined) return yield* compile();

  const key = digest(JSON.stringify([COMPILER_RELEASE, ...inputs]));
  const { files = [], manifest, bytes, warning } = attempt(() => decode(store.read(key))) ?? {};
  if (manifest && bytes && attempt(() => files.every(isUnchanged))) {
    return { bytes, manifest, warning, dependencies: files.map(({ path }) => path) };
  }

  const started = Date.now();
  const before = attempt(() => files.map(({ path }) => fileState(path))) ?? [];
  const compiled = yield* compile();
  if (compiled.uncacheable) return compiled;
  attempt(() => {
    store.write(key, encode(toEntry(compiled, before, started)));
  });
  return compiled;
}

/**
 * We hash the files after the compiler has read them, so the image is kept only if none of them can
 * have changed in between.
 */
function toEntry(compiled: Compiled, before: readonly FileState[], started: number): Entry {
  const files = [...new Set(compiled.dependencies)].map(fileState);
  const known = new Map(before.map((state) => [state.path, state]));
  const wasUnchanged = (after: FileState): boolean => {
    const earlier = known.get(after.path);
    if (earlier === undefined) return !touchedSince(after.path, started);
    // The stamp shows an edit that was undone again.
    const sameStamp = earlier.stamp === undefined || earlier.stamp === after.stamp;
    return earlier.digest === after.digest && sameStamp;
  };
  return files.every(wasUnchanged)
    ? { files, manifest: compiled.manifest, bytes: compiled.bytes, warning: compiled.warning }
    : { files, bytes: new Uint8Array() };
}

function encode({ bytes, ...header }: Entry): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), bytes]);
}

function decode(content: Buffer | undefined): Entry | undefined {
  if (content === undefined) return undefined;
  const end = content.indexOf('\n');
  const header = JSON.parse(content.toString('utf8', 0, end)) as Omit<Entry, 'bytes'>;
  // Copy the bytes, so that the image is aligned.
  return { ...header, bytes: new Uint8Array(content.subarray(end + 1)) };
}
