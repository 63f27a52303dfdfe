import { compareAlgorithms } from '../support/algorithms.js';
import { useEngine } from '../support/engines.js';

useEngine('ptx');
await compareAlgorithms();
