// Runs tests against an instrumented addon: sanitize.js address|thread [vitest's arguments...]
// With no arguments for vitest, it runs the tests that work the addon's queues and threads.
import { execFileSync } from 'node:child_process';
import { fail, run } from './project.js';
import * as targets from './targets.js';

const RUNTIMES = { address: 'libasan.so', thread: 'libtsan.so' };
const USUAL_TESTS = [
  'test/arrays/',
  'test/device/',
  'test/graphs/holds',
  'test/launch/shape',
  'test/memory/',
  'test/threads/',
  'test/cuda/copies',
  'test/cuda/peers',
  'test/cuda/pinned-cache',
  'test/cuda/pipelining',
  'test/cuda/staging',
  'test/examples/piscina',
  'test/compiler/cpu/faults',
  'test/ptx/host/',
];

const [sanitizer, ...args] = process.argv.slice(2);
if (!Object.hasOwn(RUNTIMES, sanitizer)) {
  fail('Usage: npm run test:sanitize -- address|thread [test files...]');
}

targets.installDependencies();
targets.buildLibrary();
targets.buildStandIns();
const folder = targets.buildDeveloperAddon(sanitizer);
const query = `-print-file-name=${RUNTIMES[sanitizer]}`;
const runtime = execFileSync('g++', [query], { encoding: 'utf8' }).trim();

run('vitest', ['run', ...(args.length > 0 ? args : USUAL_TESTS)], {
  env: {
    // Node leaks at exit by design, and a CPU device handles its kernels' faults itself.
    ASAN_OPTIONS: 'detect_leaks=0:handle_segv=0:allocator_may_return_null=1',
    UBSAN_OPTIONS: 'print_stacktrace=1',
    // Node is not instrumented, so its own synchronisation is invisible.
    TSAN_OPTIONS: 'halt_on_error=1:ignore_noninstrumented_modules=1:allocator_may_return_null=1',
    ...process.env,
    GPU_OFFLOAD_PREBUILD: folder,
    OFFLOAD_TEST_PRELOAD: runtime,
  },
});
