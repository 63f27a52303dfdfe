// Runs the tests on every real GPU, and fails if there is none: test-gpu.js [file...]
import { spawnSync } from 'node:child_process';
import { completeStandInEnv } from '../test/drivers/cuda-stand-in.js';
import { fail, run } from './project.js';

run(process.execPath, ['scripts/build.js', 'addon', 'library', 'stand-ins']);
const isStandIn = completeStandInEnv();
if (isStandIn) console.error('This is the stand-in driver, not a real GPU.');

// In a process of its own, so that this one holds no GPU while the tests run.
const listing = `
  import { getBackends, getDevices } from 'gpu-offload';
  const gpus = getDevices().filter(({ kind }) => kind !== 'cpu');
  const reasons = getBackends().flatMap(({ kind, reason }) => (reason ? kind + ': ' + reason : []));
  console.log(gpus.map((gpu) => gpu.id + ' ' + gpu.properties.name).join(', ') || reasons.join(' '));
  process.exitCode = gpus.length > 0 ? 0 : 1;`;
const { status, stdout } = spawnSync(process.execPath, ['--input-type=module', '-e', listing], {
  encoding: 'utf8',
  stdio: ['ignore', 'pipe', 'inherit'],
});
if (status !== 0) fail(`There is no GPU to test: ${stdout.trim()}`);
console.error(`Testing on ${stdout.trim()}.`);

const excluded = stdout.includes('cuda:') ? [] : ['--exclude=test/cuda/**'];
run('vitest', ['run', ...excluded, ...process.argv.slice(2)], {
  env: { ...process.env, OFFLOAD_TEST_GPU: isStandIn ? '' : '1' },
});
