// Joins the modules in dist/ into one, which Node imports several times faster.
// It is CommonJS, which can be loaded at once from anywhere: see lib/entry/load.ts.
import { chmodSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'rolldown';
import { compilerRelease } from './compiler-release.js';
import { writeEntry, writeTraced } from './entries.js';
import { isImported } from './layers.js';

// See lib/compiler/release.ts.
writeFileSync(
  'dist/compiler/release.js',
  `export const COMPILER_RELEASE = '${compilerRelease()}';\n`,
);

/** index.js is an entry of its own. */
const isShared = (file) =>
  isImported(relative('dist', file)) && relative('dist', file) !== 'index.js';

const { output } = await build({
  input: {
    index: 'dist/index.js',
    internals: 'scripts/internals.js',
    algorithms: 'dist/algorithms/index.js',
    profile: 'dist/profile/index.js',
    requested: 'dist/requested.js',
    cli: 'dist/cli/main.js',
    preload: 'dist/cli/preload.js',
    'selftest-child': 'dist/cli/selftest/selftest-child.js',
    'selftest-worker': 'dist/cli/selftest/selftest-worker.js',
  },
  platform: 'node',
  output: {
    dir: 'dist/bundle',
    format: 'cjs',
    strict: true,
    chunkFileNames: '[name]-[hash].js',
    // Every entry shares one runtime, in one file.
    codeSplitting: {
      groups: [{ name: 'runtime', test: isShared }],
    },
    comments: false,
  },
});
// V8 keeps a source at two bytes a character if it has even one wide one, so those are escaped.
const runtime = output.find(({ name }) => name === 'runtime');
const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
writeFileSync(`dist/bundle/${runtime.fileName}`, runtime.code.replace(/[\u0080-\uffff]/g, escape));
// The translator shares no file with the rest, so that its worker loads neither runtime nor addon.
await build({
  input: 'dist/compiler/cpu/ptx/translator.js',
  platform: 'node',
  output: { file: 'dist/bundle/translator.js', format: 'cjs', strict: true, comments: false },
});
writeFileSync('dist/bundle/package.json', '{ "type": "commonjs" }\n');
chmodSync('dist/bundle/cli.js', 0o755);

const exportsOf = (entry) => output.find(({ fileName }) => fileName === `${entry}.js`).exports;
await writeEntry('index', exportsOf('index'), 'index.js');
await writeEntry('profile', exportsOf('profile'), 'profile/index.js');
await writeEntry('algorithms', exportsOf('algorithms'), 'algorithms/index.js');
writeTraced(['index', 'algorithms', 'profile', 'requested', 'translator']);
