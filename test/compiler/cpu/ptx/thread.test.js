// Where the translator runs, and when it does not.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runSource } from '../../../support/child.js';
import { scratchFolder } from '../../../support/scratch.js';
import { addPtx, WATCH_LOADS, watchedCompiler } from './samples.js';

const prologue = (ptx) => `${WATCH_LOADS}
  const { getDevice, registerModule } = await import('gpu-offload');
  const device = getDevice('cpu');
  const module = registerModule(${JSON.stringify(ptx)});
  const add = module.kernel('add', { params: ['int', 'int*'] });
  const x = Int32Array.of(1);`;
const AWAIT = 'await device.launch(add, 1, 10, x);';
const BLOCK = 'const queue = device.createQueue(); queue.launch(add, 1, 10, x); queue.waitSync();';
const REPORT = 'console.log(JSON.stringify({ x: x[0], ...loaded() }));';

async function run(program, options) {
  const { code, stdout, stderr } = await runSource(program, options);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return JSON.parse(stdout);
}

test('a caller that awaits gets a worker, and a cached kernel needs neither that nor a process', async () => {
  const program = prologue(addPtx()) + AWAIT + REPORT;
  const compiler = watchedCompiler();
  const env = { CXX: compiler.path };
  expect(await run(program, { env })).toMatchObject({ x: 11, workers: 1, translator: false });
  const runs = compiler.runs();
  expect(await run(program, { env })).toMatchObject({ x: 11, workers: 0, translator: false });
  expect(compiler.runs()).toEqual(runs);
});

test('a caller that blocks translates on its own thread', async () => {
  const result = await run(prologue(addPtx()) + BLOCK + REPORT);
  expect(result).toMatchObject({ x: 11, workers: 0, translator: true });
});

test('a caller that blocks takes over from the worker', async () => {
  const takeOver = `const loading = device.load(module);
    await new Promise((resolve) => process.once('worker', resolve));
    ${BLOCK} await loading;`;
  expect(await run(prologue(addPtx()) + takeOver + REPORT)).toMatchObject({ x: 11 });
});

test('a worker that dies leaves the work to the caller', async () => {
  const kill = "process.on('worker', (worker) => worker.terminate());";
  const result = await run(prologue(addPtx()) + kill + AWAIT + REPORT);
  expect(result).toMatchObject({ x: 11, translator: true });
});

test("a user's worker gets one too", async () => {
  const inner = `(async () => { ${prologue(addPtx())} ${AWAIT} ${REPORT} })()`;
  const program = `import { Worker } from 'node:worker_threads';
    new Worker(${JSON.stringify(inner)}, { eval: true });`;
  expect(await run(program)).toMatchObject({ x: 11, workers: 1, translator: false });
});

test("the worker runs none of the program's preloads, and does not hold up its end", async () => {
  const preload = join(scratchFolder(), 'preload.cjs');
  writeFileSync(
    preload,
    `require('fs').appendFileSync(__filename + '.log', require('worker_threads').threadId + ' ');`,
  );
  const atEnd = `let isAlive = false;
    process.on('worker', (worker) => { isAlive = true; worker.on('exit', () => (isAlive = false)); });
    process.once('beforeExit', () => console.log(JSON.stringify({ x: x[0], isAlive })));`;
  const result = await run(prologue(addPtx()) + atEnd + AWAIT, {
    flags: ['--import', preload, '--inspect-port=0', '--max-old-space-size=512'],
    env: { NODE_OPTIONS: `--require ${preload}` },
  });
  expect(result).toEqual({ x: 11, isAlive: true });
  expect(readFileSync(`${preload}.log`, 'utf8')).toBe('0 ');
});
