import { compareColdCompile } from '../support/cold-compile.js';
import { useEngine } from '../support/engines.js';

useEngine('cxx');
await compareColdCompile(3);
