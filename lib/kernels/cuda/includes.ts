// NVRTC does not say which files it read, so this follows every #include, whatever guards it.
import { dirname, resolve } from 'node:path';
import { decodeText } from '../source-file.js';

const fs = process.getBuiltinModule('node:fs');

export interface Includes {
  /** Each file that may be read, and each path that is tried before one. */
  readonly paths: readonly string[];
  /** The source and the user's headers. */
  readonly texts: readonly string[];
  /** False if a macro names a file, which only a preprocessor could follow. */
  readonly complete: boolean;
}

export interface IncludePath {
  readonly userDirs: readonly string[];
  /** Headers found here change with the compiler, so their own includes are not followed. */
  readonly toolkitDirs: readonly string[];
  readonly preIncludes: readonly string[];
}

const COMMENT_OR_STRING = /\/\/.*|\/\*[^]*?\*\/|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')/g;
const INCLUDE =
  /(?:^[ \t]*#[ \t]*include|\b__has_include)(_next)?\b[ \t(]*(?:"([^"\n]*)"|<([^>\n]*)>|(\w))/gm;

function read(path: string): string | undefined {
  try {
    return fs.statSync(path).isFile() ? decodeText(fs.readFileSync(path)) : undefined;
  } catch {
    return undefined;
  }
}

export function followIncludes(source: string, includePath: IncludePath): Includes {
  const { userDirs, toolkitDirs, preIncludes } = includePath;
  const exists = new Map<string, boolean>();
  const files: { text: string; folder?: string }[] = [{ text: source }];
  let complete = true;

  const tryPath = (path: string, follow: boolean): boolean => {
    if (!exists.has(path)) {
      const text = follow ? read(path) : undefined;
      exists.set(path, follow ? text !== undefined : fs.existsSync(path));
      if (text !== undefined) files.push({ text, folder: dirname(path) });
    }
    return exists.get(path) === true;
  };
  const find = (name: string, folder?: string): void => {
    // Whether the including file's folder counts depends on options, so it never ends the search.
    if (folder !== undefined) tryPath(resolve(folder, name), true);
    if (userDirs.some((dir) => tryPath(resolve(dir, name), true))) return;
    if (name.startsWith('/')) tryPath(name, true);
    else toolkitDirs.some((dir) => tryPath(resolve(dir, name), false));
  };

  for (const name of preIncludes) find(name, '.');
  for (const { text, folder } of files) {
    const code = text
      .replace(/\\\r?\n/g, '')
      .replace(COMMENT_OR_STRING, (_, literal?: string) => literal ?? ' ');
    for (const match of code.matchAll(INCLUDE)) {
      const [, next, quoted, angled] = match as (string | undefined)[];
      const name = quoted ?? angled;
      if (name === undefined || next !== undefined) complete = false;
      else find(name, folder);
    }
  }
  return { paths: [...exists.keys()], texts: files.map(({ text }) => text), complete };
}
