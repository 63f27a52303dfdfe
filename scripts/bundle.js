// Joins the modules in dist/ into one, which Node imports several times faster.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { build } from 'rolldown';
import { filesIn } from './project.js';

const prelude = createHash('sha256');
for (const file of filesIn('native/cpu/prelude')) prelude.update(readFileSync(file));
const chunkFileNames = `runtime-[hash]-${prelude.digest('hex').slice(0, 16)}.js`;

await build({
  input: { index: 'dist/index.js', internals: 'scripts/internals.js' },
  platform: 'node',
  // The hashes in the name tell the CPU compiler's cache when this code or its prelude has changed.
  output: { dir: 'dist/bundle', chunkFileNames, comments: false },
});
