// PTX by hand, so that these tests need no NVIDIA compiler.
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../../support/scratch.js';

let made = 0;

/**
 * `add(int value, int* x)` adds `value`, `extra` and the variable `ns::bias` to each thread's
 * element. No two results are the same text, so none shares a module or a cache entry.
 */
export const addPtx = ({ extra = 0, sm = 80 } = {}) => `.version 8.0
.target sm_${sm}
.address_size 64
.global .align 4 .u32 _ZN2ns4biasE;
.visible .entry _Z3addiPi(.param .u32 value, .param .u64 x)
{
  .reg .b32 %r<4>;
  .reg .b64 %rd<2>;
  ld.param.u32 %r0, [value];
  ld.param.u64 %rd0, [x];
  mov.u32 %r1, %tid.x;
  mul.wide.u32 %rd1, %r1, 4;
  add.s64 %rd0, %rd0, %rd1;
  ld.global.u32 %r2, [%rd0];
  ld.global.u32 %r3, [_ZN2ns4biasE];
  add.s32 %r2, %r2, %r0;
  add.s32 %r2, %r2, %r3;
  add.s32 %r2, %r2, ${extra};
  st.global.u32 [%rd0], %r2;
  ret;
}
// ${process.pid} ${made++}
`;

export const ADD_PARAMS = { params: ['int', 'int*'] };

/** A compiler for CXX that runs g++ with `options`. `runs()` lists its command lines so far. */
export function watchedCompiler(options = '') {
  const path = join(scratchFolder(), 'c++');
  writeFileSync(path, `#!/bin/sh\necho "$@" >> "$0.log"\nexec g++ "$@" ${options}\n`);
  chmodSync(path, 0o755);
  const log = `${path}.log`;
  return {
    path,
    runs: () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []),
  };
}

/** Text for a child's program. `loaded()` tells what a compile has brought into the process. */
export const WATCH_LOADS = `
  let workers = 0;
  process.on('worker', () => workers++);
  const loaded = () => ({
    workers,
    translator: Object.keys(process.getBuiltinModule('node:module')._cache).some((path) =>
      path.endsWith('translator.js')),
    nvrtc: process.getBuiltinModule('node:fs').readFileSync('/proc/self/maps', 'utf8').includes('libnvrtc'),
  });`;
