// Writes the files in dist/entry that package.json exports. All lead to lib/entry/load.ts.
import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';
import { filesIn } from './project.js';

const FORMATS = [
  ['esm', 'mjs', 'import'],
  ['cjs', 'cjs', 'require'],
];

const write = (name, lines) => writeFileSync(`dist/entry/${name}`, `${lines.join('\n')}\n`);

/** `names` are what the entry exports, and `declarations` is the module in dist/ with their types. */
export async function writeEntry(entry, names, declarations) {
  write(`${entry}.js`, [
    "import { loadEntry } from './load.js';",
    `export const { ${names.join(', ')} } = loadEntry('${entry}');`,
  ]);
  // Each is whole, since importing a second file, above all a CommonJS one, slows the import.
  for (const [format, extension, load] of FORMATS) {
    const file = `dist/entry/${entry}.${extension}`;
    const postFooter = `// Never called: it is for tracers.\nvoid (() => ${load}('./traced.cjs'));`;
    const output = { file, format, postFooter, strict: true, comments: false };
    await build({ input: `dist/entry/${entry}.js`, platform: 'node', output });
  }
  write(`${entry}.d.cts`, [`export * from '../${declarations}';`]);
}

/**
 * Tracers, such as those of Next.js and Vercel, follow only paths that are spelled out, and the
 * library computes its own. So this spells out all that it loads or reads, in code that never runs.
 */
export function writeTraced(entries) {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const modules = [
    ...entries.map((entry) => `../bundle/${entry}.js`),
    // That one is only headers, for compiling the addon.
    ...Object.keys(dependencies).filter((name) => name !== 'node-addon-api'),
  ];
  const files = [
    'package.json',
    'dist/bundle/package.json',
    'build/Release/gpu_offload.node',
    ...filesIn('prelude', 'include', 'kernels'),
  ];
  write('traced.cjs', [
    "const fs = require('fs');",
    "const path = require('path');",
    ...modules.map((name) => `require('${name}');`),
    ...files.map((file) => `fs.readFileSync(path.join(__dirname, '../../${file}'));`),
    "fs.readFileSync(path.join(__dirname, '../../prebuilds', process.env.ANY_ADDON));",
  ]);
}
