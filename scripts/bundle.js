// Joins the modules in dist/ into one, which Node imports several times faster.
import { build } from 'rolldown';

await build({
  input: { index: 'dist/index.js', internals: 'scripts/internals.js' },
  platform: 'node',
  // The hash in the name also tells the CPU compiler's cache when this code has changed.
  output: { dir: 'dist/bundle', chunkFileNames: 'runtime-[hash].js', comments: false },
});
