import { engines, isOnCpu } from '../support/engines.js';
import { probe } from '../support/process.js';
import { printLine, report, sample, units } from '../support/report.js';
import { scratchFolder } from '../support/scratch.js';

async function measure(env) {
  const folder = scratchFolder();
  const run = () => probe('first-launch', { ...env, OFFLOAD_CACHE_DIR: folder });
  const cold = run();
  const runs = await sample(run);
  const all = (key) => runs.map((times) => times[key]);
  report('ready, with an empty cache', [cold.ready], units.milliseconds);
  report('ready, cached', all('ready'), units.milliseconds, 15);
  report('first result, cached', all('result'), units.milliseconds);
  report(
    'runs that loaded NVRTC, cached',
    [runs.filter((run) => run.hasNvrtc).length],
    units.count,
    0,
  );
}

const TITLE = 'A kernel in a new process, from the end of the import';
if (isOnCpu) {
  for (const [name, { env, skipped }] of Object.entries(engines)) {
    console.log(`${TITLE}, with the ${name} engine`);
    if (skipped) printLine('NVRTC', `skipped: ${skipped}`);
    else await measure(env);
  }
} else {
  console.log(TITLE);
  await measure({});
}
