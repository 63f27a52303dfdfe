// Runs a function in a new process, for tests that need a fresh driver or that lose a GPU.
import { execFile } from 'node:child_process';
import { expect } from 'vitest';

const standIn = new URL('../drivers/cuda-stand-in.js', import.meta.url);

/**
 * `body` is sent as text, so it sees only its arguments: the package, the stand-in's controls and
 * `data`. A variable of `env` that is undefined is left out.
 */
export function runInChild(body, { env, data } = {}) {
  const script = `
    import * as offload from 'gpu-offload';
    import * as driver from '${standIn}';
    const result = await (${body})(offload, driver, ${JSON.stringify(data)});
    if (result !== undefined) console.log(JSON.stringify(result));`;
  const options = { env: { ...process.env, ...env }, timeout: 50_000, killSignal: 'SIGKILL' };
  return new Promise((resolve) => {
    const args = ['--input-type=module', '-e', script];
    execFile(process.execPath, args, options, (error, stdout, stderr) => {
      resolve({ status: error?.signal ?? error?.code ?? 0, stdout, stderr });
    });
  });
}

/** What `body` returns, in a process that must then end well. */
export async function resultOf(body, options) {
  const { status, stdout, stderr } = await runInChild(body, options);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout.trimEnd().split('\n').at(-1));
}
