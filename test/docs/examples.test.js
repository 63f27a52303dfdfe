// Runs each `js` block of the README and docs/ as a program of its own.
// - Its `// prints: text` comments, if it has any, are the whole of its output.
// - A block of any language that starts with `// file: name` is saved for the page's programs.
// - Each `npx gpu-offload build` line of the page is run before them.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMAND } from '../cli/command.js';
import { standInEnv } from '../drivers/cuda-stand-in.js';
import { runNode } from '../support/child.js';
import { linkPackageInto, ROOT } from '../support/package.js';
import { scratchFolder } from '../support/scratch.js';

function blocksIn(page, text = readFileSync(join(ROOT, page), 'utf8')) {
  return Array.from(text.matchAll(/^( *)```(\w*)\n([^]*?)^\1```$/gm), (match) => ({
    place: `${page}:${text.slice(0, match.index).split('\n').length}`,
    language: match[2],
    code: match[3],
    name: /^ *\/\/ file: (\S+)/.exec(match[3])?.[1],
  }));
}

function examplesIn(page) {
  const text = readFileSync(join(ROOT, page), 'utf8');
  const blocks = blocksIn(page, text);
  const files = blocks.filter(({ name }) => name);
  const builds = text.match(/(?<=^npx gpu-offload )build .*/gm) ?? [];
  return blocks
    .filter(({ language, name }) => /^(js|javascript)$/.test(language) && !name)
    .map(({ place, code }) => [place, code, files, builds]);
}

const pages = [
  ...readdirSync(ROOT).filter((name) => name === 'README.md'),
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
];

test.each(pages.filter((page) => page.endsWith('.md')).flatMap(examplesIn))(
  'the example at %s runs and prints what it says',
  async (_, code, files, builds) => {
    const cwd = scratchFolder();
    linkPackageInto(cwd);
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    for (const file of [...files, { name: 'example.js', code }]) {
      writeFileSync(join(cwd, file.name), file.code);
    }
    for (const line of builds) {
      const nvrtc = process.env.OFFLOAD_TEST_NVRTC ?? standInEnv.OFFLOAD_NVRTC_LIBRARY;
      const env = { ...process.env, ...standInEnv, OFFLOAD_NVRTC_LIBRARY: nvrtc };
      const shell = ['-c', `"$0" "$1" ${line}`, process.execPath, COMMAND];
      execFileSync('sh', shell, { cwd, env, stdio: 'pipe' });
    }

    const { status, stdout, stderr } = await runNode(['example.js'], { cwd });
    expect(status, stderr).toBe(0);
    const promised = Array.from(code.matchAll(/\/\/ prints: ?(.*)/g), (match) => match[1]);
    if (promised.length > 0) expect(stdout.trimEnd().split('\n')).toEqual(promised);
  },
);

test('the testing page opens with a real report, and a fix that ends it', async () => {
  const [kernel, program, report, fix] = blocksIn('docs/testing.md').map(({ code }) => code);
  const cwd = scratchFolder();
  linkPackageInto(cwd);
  writeFileSync(join(cwd, 'app.mjs'), program);
  function check(source) {
    writeFileSync(join(cwd, 'gains.cu'), source);
    return runNode(['app.mjs'], { cwd, env: { OFFLOAD_CHECK: '1' } });
  }
  const [before, after] = [/^\+.*\n|^ /gm, /^[+ ]/gm].map((marks) => fix.replace(marks, ''));
  const quiet = { status: 0, stdout: 'true\n', stderr: '' };
  expect(await check(kernel)).toEqual({ ...quiet, stderr: report });
  expect(await check(kernel.replace(before, after))).toEqual(quiet);
});
