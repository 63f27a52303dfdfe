// Prints each case's error. It needs OFFLOAD_CHECK=strict, under which every faulty launch has one.
import { cases } from './memory-cases.js';

const results = {};
for (const [title, [, run]] of Object.entries(cases)) {
  try {
    await run();
    results[title] = null;
  } catch ({ code, message }) {
    results[title] = { code, message };
  }
}
console.log(JSON.stringify(results));
