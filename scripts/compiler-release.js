// Computes the value of COMPILER_RELEASE, which lib/compiler/release.ts describes.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { filesIn } from './project.js';

/** The folders whose files decide what a compile gives. lib/native has the layouts of its output. */
const FOLDERS = [
  'lib/base',
  'lib/native',
  'lib/images',
  'lib/ptx',
  'lib/compiler',
  'prelude',
  'include',
];

export function compilerRelease(root = '.') {
  const hash = createHash('sha256');
  for (const file of filesIn(...FOLDERS.map((folder) => join(root, folder)))) {
    hash.update(`\0${relative(root, file)}\0`).update(readFileSync(file));
  }
  return hash.digest('hex');
}
