import { compareAlgorithms } from '../support/algorithms.js';
import { useEngine } from '../support/engines.js';

useEngine('cxx');
await compareAlgorithms();
