// Runs a program under the real gdb.
import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { ROOT } from '../support/package.js';

const BATCH = ['-nx', '-batch', '-iex', 'set debuginfod enabled off'];

function findLack() {
  if (process.arch !== 'x64') return 'compilers for arm64 do not say where threadIdx lies';
  if (process.env.LD_PRELOAD) return 'a sanitizer is loaded';
  const { error, stdout } = spawnSync('gdb', [...BATCH, '-ex', 'run', '/bin/true']);
  if (error) return 'gdb is not installed';
  return stdout.includes('exited normally') ? undefined : 'gdb may not trace here';
}

export const lack = findLack();
export const titled = (title) => (lack ? `${title} (skipped, since ${lack})` : title);

/**
 * Runs the text of an ES module. `steps` has lists of commands. The result has what each list
 * printed, under the same name.
 */
export async function debug(program, steps, env = {}) {
  const commands = Object.entries(steps).flatMap(([name, list]) => [`echo @${name}@`, ...list]);
  const args = [
    ...BATCH,
    ...['set breakpoint pending on', ...commands].flatMap((command) => ['-ex', command]),
    ...['--args', process.execPath, '--input-type=module', '-e', program],
  ];
  const options = { cwd: ROOT, env: { ...process.env, ...env }, timeout: 55_000 };
  const { stdout, stderr } = await promisify(execFile)('gdb', args, options);
  const parts = stdout.matchAll(/@(\w+)@(.*?)(?=@\w+@|$)/gs);
  return { stderr, ...Object.fromEntries(Array.from(parts, ([, name, text]) => [name, text])) };
}
