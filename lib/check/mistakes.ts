// Reports each mistake once, on standard error and to subscribers of a diagnostics channel.
import { printLines } from '../diagnostics/output.js';
import { counted, printable, shortened, showSite } from '../diagnostics/text.js';
import type { Finding, ThreadAct } from '../native/check.js';
import { IS_STRICT } from '../tools/requests.js';
import { failFor } from './strict.js';

const channel = process.getBuiltinModule('node:diagnostics_channel').channel('gpu-offload:check');

const MOST_REPORTED = 1000;

export interface Mistake {
  readonly kind:
    | 'stale read'
    | 'dropped results'
    | 'nothing copied back'
    | 'changed while pending'
    | 'left mapped'
    | Finding['kind'];
  readonly array: string;
  readonly problem: string;
  readonly fix: string;
  /** The calls involved. The one at fault comes first. */
  readonly calls: readonly { readonly role: string; readonly site: string | undefined }[];
  /** Only a mistake that was found inside a checked kernel has these two. */
  readonly kernel?: string;
  readonly threads?: readonly ThreadAct[];
}

const reported = new Set<string>();
const kernelsWithOmissions = new Set<string>();
let dropped = 0;

/** Either thread of a race may be seen first, so the order of the places does not count. */
function keyOf({ kind, array, calls, kernel, threads = [] }: Mistake): string {
  if (kernel === undefined) return JSON.stringify([kind, array, calls[0]]);
  const places = threads.map(({ place }) => place).sort();
  return JSON.stringify([kind, kernel, places, places.includes('') && array]);
}

function showThread({ role, place, block, thread }: ThreadAct): string {
  const who = `block (${block.join(', ')}), thread (${thread.join(', ')})`;
  return `  ${role} at ${showSite(place || undefined)} by ${who}`;
}

export function reportMistake(mistake: Mistake): void {
  const { kind, problem, fix, calls, threads = [] } = mistake;
  const key = keyOf(mistake);
  if (reported.has(key)) return;
  if (reported.size === MOST_REPORTED) {
    dropped++;
    return;
  }
  reported.add(key);
  const lines = [
    `gpu-offload check: ${kind}: ${problem}`,
    ...threads.map(showThread),
    ...calls.map(({ role, site }) => `  ${role} at ${showSite(site)}`),
    `  ${fix}`,
  ];
  printLines(lines);
  if (IS_STRICT) failFor(lines.map(printable).join('\n'));
  if (reported.size === MOST_REPORTED) {
    printLines([`gpu-offload check: that makes ${MOST_REPORTED} mistakes. Any more are dropped.`]);
  }
  channel.publish(mistake);
}

/** Says, once for each kernel, that a launch had more findings than its report holds. */
export function reportOmitted(kernel: string, count: number): void {
  if (reported.size === MOST_REPORTED) dropped += count;
  if (reported.size === MOST_REPORTED || kernelsWithOmissions.has(kernel)) return;
  kernelsWithOmissions.add(kernel);
  const more = counted(count, 'more finding');
  printLines([
    `gpu-offload check: left out ${more} in ${shortened(kernel)}. Fix those above first.`,
  ]);
}

export function reportDropped(): void {
  if (dropped === 0) return;
  printLines([`gpu-offload check: dropped ${counted(dropped, 'more report')}, repeats included.`]);
}
