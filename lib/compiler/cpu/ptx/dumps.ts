// Shows developers what the translator took and gave, if OFFLOAD_PTX_DUMP names a folder.
import { basename, join, resolve } from 'node:path';
import { digest } from '../../../base/digest.js';
import { variable } from '../../../base/environment.js';
import { invalidArgument } from '../../../base/errors.js';
import { makeFolder } from '../../../base/make-folder.js';

export const dumpFolder = (): string | undefined => variable('OFFLOAD_PTX_DUMP');

/** The passes after which to print each kernel. */
export function passesToDump(): string[] | undefined {
  return dumpFolder() === undefined ? undefined : variable('OFFLOAD_PTX_PASSES')?.split(',');
}

/** Writes each text to a file with that extension, named after the module. */
export function dump(label: string, ptx: string, texts: Record<string, string>): void {
  const folder = dumpFolder();
  if (folder === undefined) return;
  const name = `${basename(label).replace(/[^\w.-]/g, '_')}.${digest(ptx).slice(0, 8)}`;
  try {
    makeFolder(resolve(folder), 0o777);
    for (const [extension, text] of Object.entries(texts)) {
      if (text === '') continue;
      process.getBuiltinModule('node:fs').writeFileSync(join(folder, `${name}.${extension}`), text);
    }
  } catch {
    throw invalidArgument('OFFLOAD_PTX_DUMP', 'a folder that can be written', folder);
  }
}
