// Tests against the vendors' real libraries, with no GPU: test-vendor.js [nvidia|amd] [file...]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compilers, prefixes } from '../test/cuda/vendor/prefixes.js';
import { standInEnv } from '../test/drivers/cuda-stand-in.js';
import { amdStandInEnv, rocm, writeTopology } from '../test/drivers/hsa-stand-in.js';
import { install } from './conda.js';
import { run } from './project.js';

// Every test of a device's behaviour. The others do the same whatever the GPU.
const ON_AMD = ['hsa', 'arrays', 'device', 'memory', 'mapping', 'tools', 'threads', 'examples']
  .concat([
    'algorithms',
    'graphs',
    'kernel-suite',
    'launch',
    'modules',
    'compiler/saved-files',
    'compiler/layouts/devices',
  ])
  .map((path) => `test/${path}`);

// The tests that depend on a kernel's code or its arguments.
const ON_REAL_PTX = ['kernel-suite', 'launch', 'modules', 'ptx', 'cuda/launches', 'cuda/faults']
  .concat(['algorithms', 'drivers/real-ptx', 'graphs/replay', 'cuda/graphs'])
  .map((path) => `test/${path}`);

const build = (...targets) => run(process.execPath, ['scripts/build.js', ...targets]);
const test = (files, env) => run('vitest', ['run', ...files], { env: { ...process.env, ...env } });

/** The real NVRTC compiles for the CUDA backend, and the driver stand-in runs what it made. */
function testRealPtx(files) {
  const cache = mkdtempSync(join(tmpdir(), 'offload-stand-in-ptx-'));
  process.on('exit', () => rmSync(cache, { recursive: true, force: true }));
  const env = {
    ...process.env,
    ...standInEnv,
    OFFLOAD_NVRTC_LIBRARY: compilers[0].library,
    STAND_IN_PTX_CACHE: cache,
  };
  const chosen = files.length > 0 ? ['--passWithNoTests', ...files] : ON_REAL_PTX;
  run(process.execPath, ['scripts/test-gpu.js', ...chosen], { env });
}

const vendors = {
  nvidia(files) {
    Object.values(prefixes).forEach(install);
    const libraries = compilers.map(({ library }) => library).join(':');
    test(files, { OFFLOAD_TEST_VENDOR: '1', STAND_IN_REAL_NVRTC: libraries });
    testRealPtx(files);
  },
  amd(files) {
    install(rocm);
    build('amd-stand-ins');
    writeTopology();
    // The tests take these GPUs for real ones, and must find no others.
    const env = { ...amdStandInEnv, OFFLOAD_TEST_GPU: '1', OFFLOAD_CUDA_LIBRARY: '/nonexistent' };
    test(files.length > 0 ? files : ON_AMD, env);
  },
};

const args = process.argv.slice(2);
const chosen = Object.hasOwn(vendors, args[0]) ? [args.shift()] : Object.keys(vendors);
build('addon', 'library', 'stand-ins');
for (const name of chosen) vendors[name](args);
