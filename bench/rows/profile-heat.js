import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { atMost, compare } from '../support/compare.js';
import { useEitherEngine } from '../support/engines.js';
import { report, units } from '../support/report.js';
import { scratchFolder } from '../support/scratch.js';

useEitherEngine();

const pathOf = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
const folder = scratchFolder();
const heat = [pathOf('examples/heat.js'), `--out=${join(folder, 'heat.png')}`];

function contender(name, args, expectedReport) {
  const deviceTimes = [];
  const env = { OFFLOAD_DEVICE: 'cpu', ...process.env };
  function measure() {
    const start = performance.now();
    const run = spawnSync(process.execPath, args, { env, encoding: 'utf8' });
    const elapsed = performance.now() - start;
    assert.equal(run.status, 0, run.stderr);
    assert.match(run.stderr, expectedReport);
    deviceTimes.push(Number(/Device time: (\d+)/.exec(run.stdout)[1]));
    return elapsed;
  }
  return { name, measure, deviceTimes };
}

const command = [pathOf('dist/bundle/cli.js'), 'profile'];
const profiled = contender('profiled', [...command, ...heat], /1000 .* diffuse/);
const plain = contender('not profiled', heat, /^$/);
await compare('The heat example, as a whole process', profiled, atMost(1.05, plain));
// The first round warms up.
const ratios = profiled.deviceTimes.map((time, round) => time / plain.deviceTimes[round]).slice(1);
report('ratio of its device part alone', ratios, units.ratio);
