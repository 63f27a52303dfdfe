import { fileURLToPath } from 'node:url';
import { atMost, compare } from '../support/compare.js';
import { problems } from '../support/cpu-problems.js';
import { engines } from '../support/engines.js';
import { start } from '../support/peers.js';
import { probe } from '../support/process.js';
import { report, units } from '../support/report.js';

const program = fileURLToPath(new URL('../probes/checked-kernel.js', import.meta.url));

/** The bytes of global memory that each reads or writes. matmul squares one matrix. */
const touched = {
  matmul: 2 * 4 * problems.matmul.length,
  reduce: 4 * (problems.reduce.length + problems.reduce.length / 256),
};

for (const [engine, { env, skipped }] of Object.entries(engines)) {
  console.log(skipped ? `Skipped the ${engine} engine: ${skipped}.` : `With the ${engine} engine`);
  if (skipped) continue;
  for (const [KERNEL, bytes] of Object.entries(touched)) {
    // A finding fails the row.
    const checked = { ...env, KERNEL, OFFLOAD_CHECK: 'strict' };
    const unchecked = { ...checked, OFFLOAD_CHECK: '0' };
    await compare(
      problems[KERNEL].title,
      await start('checked', process.execPath, [program], checked),
      atMost(20, await start('unchecked', process.execPath, [program], unchecked)),
    );
    // Both kernels are in the cache by now, so no compiler adds to the peak.
    const peakOf = (variables) => probe('checked-kernel', { ...variables, PEAK: '1' });
    const shadow = peakOf(checked) - peakOf(unchecked);
    report('shadow for each byte touched', [shadow / bytes], units.bytes, 16);
  }
}
