import { probe } from '../support/process.js';
import { report, sample, units } from '../support/report.js';

const runs = await sample(() => probe('import'));
const all = (key) => runs.map((run) => run[key]);

console.log('Importing the package in a new process');
report('time', all('ms'), units.milliseconds, 30);
report('RSS', all('rss'), units.bytes, 10e6);
report('threads started', all('threads'), units.count, 0);
