// The entry `gpu-offload/profile`.
import { basename, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { invalidArgument, OffloadError, warn } from '../base/errors.js';
import { checkOptions, isUrl, wholeNumber } from '../base/options.js';
import { announceProfile, runningProfile } from '../tools/running-profile.js';
import { Counters, Total } from './counters.js';
import { Recorder, type SharedProfile } from './recorder.js';
import { readReport, type Report } from './report.js';
import { closeTrace, openTrace, type TraceTarget } from './trace-file.js';

export type { WasteKind } from './causes.js';
export { formatReport } from './format.js';
export type { Finding, Report, Usage } from './report.js';

/** Viewers read a trace as one string, and V8's longest string is about twice this size. */
const DEFAULT_TRACE_BYTES = 256e6;

/** Options for {@link startProfile}. */
export interface ProfileOptions {
  /** Where to write a timeline in Chrome's trace format. */
  trace?: string | URL;
  /** Events past this size are dropped and counted. 256 MB by default. */
  maxTraceBytes?: number;
}

/** A profile that is running. */
export interface Profile {
  /** Finishes the trace. Work that is still queued has no time. A second call gives the same report. */
  stop(): Report;
}

function traceFor(options: unknown): TraceTarget | undefined {
  const given = checkOptions("A profile's options", options, ['trace', 'maxTraceBytes']);
  const maxBytes = wholeNumber('maxTraceBytes', given.maxTraceBytes ?? DEFAULT_TRACE_BYTES, 1);
  if (given.trace === undefined) return undefined;
  const isFileUrl = isUrl(given.trace) && given.trace.protocol === 'file:';
  const name = isFileUrl ? fileURLToPath((given.trace as URL).href) : given.trace;
  if (typeof name !== 'string' || name === '') {
    throw invalidArgument('trace', 'a path or a file: URL', name);
  }
  const path = resolve(name);
  return { path, descriptor: openTrace(path, basename(process.argv.at(1) ?? 'node')), maxBytes };
}

function refuseSecondProfile(): void {
  const running = runningProfile() as SharedProfile | undefined;
  if (running === undefined || new Counters(running.memory).total(Total.IsClosed) !== 0) return;
  throw new OffloadError('ERR_IN_USE', 'A profile is already running. Stop that one first.');
}

const now = (): number => Number(process.hrtime.bigint()) / 1e6;

/** Profiles this thread, and the workers that it starts from now on. */
export function startProfile(options?: ProfileOptions): Profile {
  refuseSecondProfile();
  const trace = traceFor(options);
  const counters = new Counters();
  const sharedProfile: SharedProfile = { memory: counters.memory, origin: now(), trace };
  announceProfile(sharedProfile);
  const recorder = Recorder.join(sharedProfile);

  let report: Report | undefined;
  const stop = (): Report => {
    if (report) return report;
    process.off('exit', stop);
    announceProfile(undefined);
    recorder.leave();
    counters.addToTotal(Total.IsClosed, 1);
    if (trace && !closeTrace(trace, counters)) {
      warn('ERR_INVALID_ARGUMENT', 'The end of the trace could not be written. Is the disk full?');
    }
    return (report = readReport(counters, now() - sharedProfile.origin));
  };
  process.on('exit', stop);
  return { stop };
}
