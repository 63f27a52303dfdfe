// Where the user's code made a call.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PACKAGE_ROOT } from '../native/package-root.js';

const PACKAGE_CODE = join(PACKAGE_ROOT, 'dist/');
const FRAMES = 20;

let deferredSite: string | undefined;

/** The nearest caller outside this package and Node, as file:line. */
export function callSite(): string | undefined {
  if (deferredSite !== undefined) return deferredSite;
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = FRAMES;
  // As text, so that source maps are honoured where Node or a test runner applies them.
  const stack: unknown = new Error().stack;
  Error.stackTraceLimit = limit;
  if (typeof stack !== 'string') return undefined;
  for (const frame of stack.split('\n')) {
    const match = /^\s*at (?:.*? \(|async )?(.+):(\d+):\d+\)?$/.exec(frame);
    if (match === null) continue;
    const file = match[1].startsWith('file:') ? fileURLToPath(match[1]) : match[1];
    if (file.startsWith('node:') || file.startsWith(PACKAGE_CODE)) continue;
    return `${file}:${match[2]}`;
  }
  return undefined;
}

/** Runs a call that was deferred as if from where it was made. */
export function atSite<T>(site: string | undefined, body: () => T): T {
  const outer = deferredSite;
  deferredSite = site;
  try {
    return body();
  } finally {
    deferredSite = outer;
  }
}
