// Lets any source include the package's own headers, such as <gpu-offload/collectives.h>.
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../base/package-root.js';
import type { Compiler, Source } from '../compiler.js';
import { headersOf } from './headers.js';

const INCLUDE_FOLDER = join(PACKAGE_ROOT, 'include');

function mayIncludeThem(source: Source): boolean {
  const { text, defines, flags } = source;
  const texts = [text, JSON.stringify([defines, flags]), ...headersOf(source).values()];
  return texts.some((each) => each.includes('gpu-offload/'));
}

/** The folder is added only here, so that a bundle's options never name this installation. */
export function withOwnHeaders(compiler: Compiler): Compiler {
  return {
    get identity(): string {
      return compiler.identity;
    },
    compile(source, instances) {
      const includeDirs = [...source.includeDirs, INCLUDE_FOLDER];
      return compiler.compile(
        mayIncludeThem(source) ? { ...source, includeDirs } : source,
        instances,
      );
    },
  };
}
