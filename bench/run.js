// Runs every row, or those named, each in a process of its own.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const folder = new URL('rows/', import.meta.url);
const rows = readdirSync(folder)
  .map((file) => file.replace(/\.js$/, ''))
  .sort();

function refuse(problem) {
  console.error(`${problem}\nUsage: npm run bench -- [--rounds N] [row...]`);
  console.error(`Rows: ${rows.join(', ')}`);
  process.exit(1);
}

function readArguments() {
  try {
    return parseArgs({ options: { rounds: { type: 'string' } }, allowPositionals: true });
  } catch (error) {
    return refuse(error.message);
  }
}

const { values, positionals } = readArguments();
const unknown = positionals.find((name) => !rows.includes(name));
if (unknown) refuse(`No row is called ${unknown}.`);
if (values.rounds !== undefined) {
  if (!/^[1-9]\d*$/.test(values.rounds)) refuse('--rounds takes a whole number above 0.');
  process.env.BENCH_ROUNDS = values.rounds;
}

console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}`);
console.log('Each figure is a median, with the least and the most in brackets.');
const failed = (positionals.length > 0 ? positionals : rows).filter((row) => {
  console.log(`\n[${row}]`);
  const file = fileURLToPath(new URL(`${row}.js`, folder));
  const { status, signal } = spawnSync(process.execPath, ['--expose-gc', file], {
    stdio: 'inherit',
  });
  if (signal) console.error(`The row ended with ${signal}.`);
  return status !== 0;
});
if (failed.length > 0) {
  console.error(`\nThese rows failed: ${failed.join(', ')}.`);
  process.exitCode = 1;
}
