import { useEngine } from '../support/engines.js';
import { probe } from '../support/process.js';
import { report, sample, units } from '../support/report.js';
import { scratchFolder } from '../support/scratch.js';

useEngine('ptx');

const times = await sample(() => probe('first-sgemm', { OFFLOAD_CACHE_DIR: scratchFolder() }));
console.log('The SGEMM in a new process, from the end of the import');
report('ready, with an empty cache', times, units.milliseconds, 5000);
