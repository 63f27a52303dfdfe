// Measures whole processes.
import { execFileSync } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

/** Runs probes/<name>.js in a new process, and returns the JSON that it prints. */
export function probe(name, env) {
  const file = fileURLToPath(new URL(`../probes/${name}.js`, import.meta.url));
  return JSON.parse(execFileSync(process.execPath, [file], { env: { ...process.env, ...env } }));
}

/** Resident bytes once garbage is gone. */
export async function settledRss() {
  for (let pass = 0; pass < 2; pass++) {
    globalThis.gc();
    await setTimeout(100);
  }
  return process.memoryUsage.rss();
}
