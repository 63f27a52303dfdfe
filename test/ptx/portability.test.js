// Translated code must compile wherever the library is ported to, with no system header.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { compilerOptions } from '../../dist/ptx/options.js';
import { translate } from '../../dist/ptx/translate.js';

const PRELUDE = fileURLToPath(new URL('../../prelude/ptx', import.meta.url));

function textFor(fixture, vectorBytes, isChecked) {
  const ptx = readFileSync(new URL(`syntax/fixtures/${fixture}.ptx`, import.meta.url), 'utf8');
  const kernels = Array.from(ptx.matchAll(/\.entry (\w+)/g), ([, name]) => ({
    name,
    symbol: name,
  }));
  const { text } = translate({ ptx, label: fixture, kernels, vectorBytes, isChecked });
  return (
    text +
    readdirSync(PRELUDE)
      .map((header) => `#include "${header}"\n`)
      .join('')
  );
}

const TARGETS = [
  ['x86_64-linux-gnu-g++', 16, '-march=x86-64'],
  ['x86_64-linux-gnu-g++', 32, '-march=haswell'],
  ['x86_64-linux-gnu-g++', 64, '-march=skylake-avx512'],
  ['aarch64-linux-gnu-g++', 16, '-march=armv8-a'],
  ['clang++', 16, '--target=aarch64-linux-gnu'],
  ['clang++', 16, '--target=arm64-apple-macos11'],
  ['clang++', 32, '--target=x86_64-w64-mingw32 -march=haswell'],
  ['clang++', 64, '--target=x86_64-linux-gnu -march=skylake-avx512'],
];

for (const [compiler, vectorBytes, target] of TARGETS) {
  const isInstalled = spawnSync(compiler, ['--version']).status === 0;
  test.runIf(isInstalled)(`${compiler} ${target} compiles it, if that is installed`, () => {
    const options = [...compilerOptions(compiler === 'clang++'), ...target.split(' '), '-O0', '-w'];
    const files = ['-nostdinc', `-I${PRELUDE}`, '-xc++', '-', '-S', '-o', '-'];
    for (const [fixture, isChecked] of [['blocks'], ['calls', true]]) {
      const input = textFor(fixture, vectorBytes, isChecked);
      const { status, stderr } = spawnSync(compiler, [...options, ...files], {
        input,
        maxBuffer: 2 ** 28,
      });
      expect(status, String(stderr)).toBe(0);
    }
  });
}
