import { compareColdCompile } from '../support/cold-compile.js';
import { useEngine } from '../support/engines.js';

useEngine('ptx');
await compareColdCompile(8);
