// run-cases.js faulty|fixed [kernel...]: runs the cases, and prints what came of each as JSON.
import { subscribe } from 'node:diagnostics_channel';
import { getDevice, registerModule } from 'gpu-offload';
import { cases } from './cases.js';

const [version, ...chosen] = process.argv.slice(2);
const isFixed = version === 'fixed';
const device = getDevice('cpu');
const module = registerModule({
  file: new URL('kernels/all.cu', import.meta.url),
  defines: { FIXED: Number(isFixed) },
});
await device.load(module);

const findings = [];
subscribe('gpu-offload:check', (finding) => findings.push(finding));

const results = {};
for (const name of chosen.length > 0 ? chosen : Object.keys(cases)) {
  const run = (...args) => device.launch(module.kernel(name), ...args);
  const outcome = await cases[name]({ run, device, isFixed }).then(
    ([actual, expected]) => ({ actual: [...actual], expected: [...expected] }),
    ({ code, message }) => ({ code, message }),
  );
  results[name] = { ...outcome, findings: findings.splice(0) };
}
console.log(JSON.stringify(results));
