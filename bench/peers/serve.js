// What a JS peer needs in order to take turns with us. support/peers.js is the other side.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { INSTALLED } from '../support/peers.js';

export const requirePeer = createRequire(join(INSTALLED, 'package.json'));

export async function millisecondsOf(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Call it once the result is checked. `measure` gives milliseconds for each operation. */
export async function serve(measure) {
  console.log('ready');
  const requests = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  while (!(await requests.next()).done) console.log(await measure());
  // Both peers keep threads that would hold the process open.
  process.exit();
}
