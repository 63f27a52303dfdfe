// Installs NVRTC and nvcc, and tests the CPU device's PTX engine with them: test-ptx.js [file...]
import { prefix } from '../test/support/nvidia-compilers.js';
import { install } from './conda.js';
import { run } from './project.js';

// The tests of a device's behaviour that run kernels. `npm test` runs them on the cxx engine.
const ON_BOTH_ENGINES = ['kernel-suite/', 'launch/', 'modules/', 'mapping/', 'device/', 'arrays/']
  .concat([
    'algorithms/',
    'check/',
    'examples/',
    'docs/examples',
    'compiler/cpu/faults',
    'compiler/layouts/devices',
  ])
  .map((path) => `test/${path}`);

install(prefix);
run(process.execPath, ['scripts/build.js', 'addon', 'library', 'stand-ins']);
const files = process.argv.slice(2);
// These bring their own PTX.
if (files.length === 0) run('vitest', ['run', 'test/ptx/']);
run('vitest', ['run', ...(files.length > 0 ? files : ['.nvrtc.test.js', ...ON_BOTH_ENGINES])], {
  env: { ...process.env, OFFLOAD_TEST_ENGINE: 'ptx' },
});
