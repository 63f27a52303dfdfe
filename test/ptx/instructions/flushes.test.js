// The table checks that flushes give the right values. This checks that needless ones are dropped.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getDevice, registerModule } from 'gpu-offload';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';

const PTX = `.version 8.0
.target sm_75
.address_size 64
.visible .entry halve(.param .u64 values) {
  .reg .b64 address; .reg .f32 x, sum; .reg .u32 turn; .reg .pred more;
  ld.param.u64 address, [values];
  ld.global.f32 x, [address];
  mov.f32 sum, 1.0;
  mov.u32 turn, 0;
again:
  fma.rn.ftz.f32 sum, sum, 0.5, x;
  add.u32 turn, turn, 1;
  setp.lt.u32 more, turn, 127;
  @more bra again;
  st.global.f32 [address], sum;
}`;

test('a loop flushes only what it has loaded and what it computes', async () => {
  const folder = scratchFolder();
  vi.stubEnv('OFFLOAD_PTX_DUMP', folder);
  vi.stubEnv('OFFLOAD_PTX_PASSES', 'drop-flushes');
  onTestFinished(() => vi.unstubAllEnvs());
  const kernel = registerModule(PTX).kernel('halve', { params: ['float*'] });
  const values = Float32Array.of(2 ** -127);
  await getDevice('cpu').launch(kernel, { grid: 1, block: 1 }, values);

  expect(values[0]).toBe(0);
  const dump = readdirSync(folder).find((name) => name.endsWith('.passes'));
  expect(readFileSync(join(folder, dump), 'utf8').match(/flush\.f32/g)).toHaveLength(2);
});
