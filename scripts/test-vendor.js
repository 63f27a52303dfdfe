// Tests against NVIDIA's real libraries, with no GPU: test-vendor.js [file...]
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compilers, prefixes } from '../test/cuda/vendor/prefixes.js';
import { requirePrograms, run } from './project.js';

for (const { folder, packages } of Object.values(prefixes)) {
  const stamp = join(folder, `.installed ${packages}`);
  if (existsSync(stamp)) continue;
  requirePrograms('This test', 'micromamba');
  console.error(`Installing ${packages}...`);
  rmSync(folder, { recursive: true, force: true });
  const from = ['--override-channels', '--channel=conda-forge'];
  run('micromamba', ['create', '--yes', '--quiet', '-p', folder, ...from, ...packages.split(' ')]);
  writeFileSync(stamp, '');
}

run(process.execPath, ['scripts/build.js', 'addon', 'library', 'stand-ins']);
run('vitest', ['run', ...process.argv.slice(2)], {
  env: {
    ...process.env,
    OFFLOAD_TEST_VENDOR: '1',
    STAND_IN_REAL_NVRTC: compilers.map(({ library }) => library).join(':'),
  },
});
