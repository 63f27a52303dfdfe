// A user's project: an empty folder outside the checkout, in a shell that knows nothing of it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

/** Packed by scripts/test-install.js. */
export const TARBALL = process.env.OFFLOAD_TEST_TARBALL;

const FROM_NPM_RUN = /^npm_(?!config_)|^npm_config_local_prefix$|^INIT_CWD$|^NODE_(PATH|ENV)$/;

/** No tool may call its makers, or keep files outside the project. */
export const QUIET = {
  npm_config_update_notifier: 'false',
  npm_config_audit: 'false',
  NEXT_TELEMETRY_DISABLED: '1',
  DO_NOT_TRACK: '1',
  BUN_RUNTIME_TRANSPILER_CACHE_PATH: '0',
  DENO_NO_UPDATE_CHECK: '1',
  DENO_DIR: 'deno-files',
};

function shellVariables() {
  const variables = Object.entries(process.env).filter(([name]) => !FROM_NPM_RUN.test(name));
  const folders = process.env.PATH.split(delimiter).filter((at) => !at.includes('node_modules'));
  return { ...Object.fromEntries(variables), PATH: folders.join(delimiter) };
}

export function emptyProject() {
  const scratch = scratchFolder();
  const folder = join(scratch, 'a project');
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  cpSync(new URL('programs', import.meta.url), folder, { recursive: true });
  const base = {
    ...shellVariables(),
    ...QUIET,
    OFFLOAD_DEVICE: 'cpu',
    // Source takes the cxx engine, whatever this machine has installed.
    OFFLOAD_NVRTC_LIBRARY: '/nonexistent',
    OFFLOAD_NVCC: '/nonexistent',
    OFFLOAD_CACHE_DIR: join(scratch, 'cache'),
  };

  /** Runs a line of shell. */
  async function attempt(command, env) {
    const options = { cwd: folder, env: { ...base, ...env }, stdio: ['ignore', 'pipe', 'pipe'] };
    const child = spawn('/bin/sh', ['-c', command], options);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ]);
    return { status, stdout, stderr };
  }

  /** The same, for a line that must succeed. Returns its output. */
  async function run(command, env) {
    const { status, stdout, stderr } = await attempt(command, env);
    expect(status, `${command}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  }

  return { folder, installed: join(folder, 'node_modules/gpu-offload'), attempt, run };
}

export async function projectWithTarball() {
  const project = emptyProject();
  await project.run(`npm install --ignore-scripts --prefer-offline '${TARBALL}'`);
  return project;
}

export const SQUARES = '0,1,4,9\n';

/** From garbage.cjs. */
export const FULL_DEVICE = 'ERR_OUT_OF_MEMORY, and the first array holds 7';

export async function expectWorkingPackage({ run }) {
  expect(await run('node import.mjs')).toBe(SQUARES);
  expect(await run('node require.cjs')).toBe(SQUARES);
  expect(await run('node ptx.mjs')).toBe(SQUARES);
  expect(await run('npx --no gpu-offload info')).toMatch(/^Devices\n[^]*cpu:0/);
  expect(await run('npx --no gpu-offload profile import.mjs 2>&1')).toMatch(/square/);
}
