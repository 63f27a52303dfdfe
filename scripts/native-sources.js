// Prints the addon's C++ sources: the one list that every way of building it reads.
//   native-sources.js [folder [platform]]
// Given a folder, it joins the sources into a few units there and prints those. Most of a file's
// compile time goes on its headers, so the units build several times faster.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { posix, sep } from 'node:path';

const [folder, platform = process.platform] = process.argv.slice(2);

/** The folders of native/platform that each system takes. */
const FOLDERS = { linux: ['posix', 'linux'], darwin: ['posix', 'darwin'], win32: ['windows'] };

// It changes a macro that the system's headers read, so nothing may come before it.
const COMPILED_ALONE = 'platform/posix/traps.cc';

function isForThisSystem(source) {
  const own = /^platform\/(\w+)\//.exec(source)?.[1];
  return own === undefined || FOLDERS[platform].includes(own);
}

function unitOf(source) {
  if (source === COMPILED_ALONE) return 'traps.cc';
  return source.includes('/') ? `${source.split('/')[0]}.cc` : 'common.cc';
}

function writeUnits(sources) {
  mkdirSync(folder, { recursive: true });
  return [...new Set(sources.map(unitOf))].map((unit) => {
    const members = sources.filter((source) => unitOf(source) === unit);
    const text = members.map((source) => `#include <${source}>\n`).join('');
    const path = posix.join(folder, unit);
    if (!existsSync(path) || readFileSync(path, 'utf8') !== text) writeFileSync(path, text);
    return path;
  });
}

const sources = readdirSync(new URL('../native', import.meta.url), { recursive: true })
  .map((name) => name.replaceAll(sep, '/'))
  .filter((name) => name.endsWith('.cc') && isForThisSystem(name))
  .sort();
const paths = folder ? writeUnits(sources) : sources.map((source) => `native/${source}`);
console.log(paths.join('\n'));
