// Where the user's code made a call.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PACKAGE_ROOT } from '../native/package-root.js';

const PACKAGE_CODE = join(PACKAGE_ROOT, 'dist/');
const PACKAGE_URL = new URL('..', import.meta.url).href;
const FRAMES = 20;
const MOST_REMEMBERED = 10_000;

/** By the place in the code that runs. Mapping one to its source takes far longer than finding it. */
const sites = new Map<string, string | undefined>();
let deferredSite: string | undefined;

/** The nearest caller outside this package and Node, as file:line. */
export function callSite(): string | undefined {
  if (deferredSite !== undefined) return deferredSite;
  const place = stackAs(firstPlace);
  if (typeof place !== 'string') return undefined;
  if (!sites.has(place)) {
    if (sites.size === MOST_REMEMBERED) sites.clear();
    // As text, so that source maps are honoured where Node or a test runner applies them.
    sites.set(place, firstSite(String(stackAs(undefined))));
  }
  return sites.get(place);
}

function stackAs(format: typeof firstPlace | undefined): unknown {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- it is only put back
  const { stackTraceLimit, prepareStackTrace } = Error;
  const holder: { stack?: unknown } = {};
  try {
    Error.stackTraceLimit = FRAMES;
    if (format) Error.prepareStackTrace = format;
    Error.captureStackTrace(holder, callSite);
    return holder.stack;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
    if (format) Error.prepareStackTrace = prepareStackTrace;
  }
}

const isOutside = (file: string): boolean =>
  !file.startsWith('node:') && !file.startsWith(PACKAGE_URL) && !file.startsWith(PACKAGE_CODE);

function firstPlace(_: Error, frames: NodeJS.CallSite[]): string | undefined {
  for (const frame of frames) {
    const file = frame.getFileName();
    if (file && isOutside(file)) return `${file}:${frame.getPosition()}`;
  }
  return undefined;
}

function firstSite(stack: string): string | undefined {
  for (const frame of stack.split('\n')) {
    const match = /^\s*at (?:.*? \(|async )?(.+):(\d+):\d+\)?$/.exec(frame);
    if (match === null) continue;
    const file = match[1].startsWith('file:') ? fileURLToPath(match[1]) : match[1];
    if (isOutside(file)) return `${file}:${match[2]}`;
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
