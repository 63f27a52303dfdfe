// gpu-offload profile. The program runs in a Node of its own, where it is the main module as usual.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { ExitCode, HELP, Misuse, PROFILE_VARIABLE } from './usage.js';

const PRELOAD = new URL('preload.js', import.meta.url);
const TRACE_ENDING = '\n]}\n';
/** More than any one event takes. */
const TAIL_BYTES = 1 << 16;

interface Request {
  readonly trace: string | undefined;
  readonly program: string;
  readonly args: readonly string[];
}

/** Undefined if it asks for help. Everything after the program is the program's. */
function parse(words: readonly string[]): Request | undefined {
  const rest = [...words];
  let trace: string | undefined;
  while (rest.at(0)?.startsWith('-')) {
    const option = rest.shift() as string;
    if (option === '--') break;
    if (option === '--help' || option === '-h') return undefined;
    if (option !== '--trace' && !option.startsWith('--trace=')) {
      throw new Misuse(`profile takes only --trace FILE, but got ${JSON.stringify(option)}.`);
    }
    trace = option === '--trace' ? rest.shift() : option.slice('--trace='.length);
    if (!trace) throw new Misuse('--trace needs the name of a file to write.');
  }
  const program = rest.shift();
  if (program === undefined) {
    throw new Misuse(`Name the program to profile${trace ? ", after the trace's file" : ''}.`);
  }
  return { trace, program, args: rest };
}

/** As Node will look for it. */
function findProgram(program: string): string {
  try {
    const path = createRequire(import.meta.url).resolve(resolve(program));
    fs.accessSync(path, fs.constants.R_OK);
    return path;
  } catch {
    throw new Error(`There is no program to read at ${JSON.stringify(resolve(program))}.`);
  }
}

function prepareTrace(path: string): void {
  // As in "--trace app.mjs data.json", with the trace's name left out.
  if (/\.[cm]?[jt]s$/.test(path) && fs.existsSync(path)) {
    throw new Misuse(`The trace would overwrite ${JSON.stringify(path)}. Name a .json file.`);
  }
  try {
    fs.writeFileSync(path, '');
  } catch (cause) {
    const reason = (cause as NodeJS.ErrnoException).code ?? '';
    throw new Error(
      `The trace cannot be written to ${JSON.stringify(path)} (${reason}). ` +
        'Name a file in a folder that exists and can be written.',
      { cause },
    );
  }
}

/** A program that was killed, or that filled the disk, leaves its trace cut short. */
function mendTrace(path: string): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return;
  const start = Math.max(0, stats.size - TAIL_BYTES);
  const bytes = Buffer.alloc(stats.size - start);
  const file = fs.openSync(path, 'r');
  fs.readSync(file, bytes, 0, bytes.length, start);
  fs.closeSync(file);
  if (bytes.toString('latin1').endsWith(TRACE_ENDING)) return;
  // Each event has a line of its own, and the last may be incomplete.
  const lastEvent = bytes.lastIndexOf(',\n');
  if (lastEvent === -1) {
    fs.writeFileSync(path, `{"traceEvents":[${TRACE_ENDING}`);
    return;
  }
  fs.truncateSync(path, start + lastEvent);
  fs.appendFileSync(path, TRACE_ENDING);
}

function passOnSignals(child: ChildProcess): void {
  let interrupts = 0;
  process.on('SIGINT', () => {
    // A terminal has sent the program its own. One that never yields cannot print its report.
    if (++interrupts > 1) child.kill('SIGKILL');
    else if (!process.stdin.isTTY && !process.stderr.isTTY) child.kill('SIGINT');
  });
  for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
}

export async function profile(words: readonly string[]): Promise<number> {
  const request = parse(words);
  if (request === undefined) {
    console.log(HELP);
    return ExitCode.Success;
  }
  const program = findProgram(request.program);
  const trace = request.trace === undefined ? undefined : resolve(request.trace);
  if (trace !== undefined) prepareTrace(trace);

  const options = [...process.execArgv, '--enable-source-maps', `--import=${PRELOAD.href}`];
  const env = { ...process.env, [PROFILE_VARIABLE]: JSON.stringify({ trace }) };
  // As it was given, unless Node would take that for an option.
  const script = request.program.startsWith('-') ? program : request.program;
  const child = spawn(process.execPath, [...options, script, ...request.args], {
    stdio: 'inherit',
    env,
  });
  passOnSignals(child);
  const [code, signal] = (await once(child, 'exit')) as [number, null] | [null, NodeJS.Signals];
  if (trace !== undefined) mendTrace(trace);
  if (signal === null) return code;
  console.error(`gpu-offload: the program was ended by ${signal}.`);
  return 128 + constants.signals[signal];
}
