import { useEitherEngine } from '../support/engines.js';
import { probe } from '../support/process.js';
import { report, units } from '../support/report.js';

useEitherEngine();

// One round, since it is long.
const plain = probe('profile-memory');
const profiled = probe('profile-memory', { PROFILED: '1' });

console.log('Profiling 10 million operations, with no trace file');
report('peak RSS that it adds', [profiled.peak - plain.peak], units.bytes, 50e6);
report('time that it adds to each', [profiled.ms - plain.ms], units.milliseconds);
