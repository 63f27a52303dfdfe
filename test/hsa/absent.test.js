import { expect, onTestFinished, test, vi } from 'vitest';
import { runChild } from '../support/child.js';
import { compile } from './compile.js';

test('without ROCr the backend says what it could not open', async () => {
  const { value } = await runChild(
    ({ getBackends }) => getBackends().find(({ kind }) => kind === 'hsa'),
    { env: { OFFLOAD_HSA_LIBRARY: '/nonexistent/rocr.so' } },
  );
  expect(value).toMatchObject({ available: false, reason: expect.stringMatching(/rocr\.so/) });
});

test('a library that is not hiprtc is passed over', async () => {
  vi.stubEnv('OFFLOAD_HIPRTC_LIBRARY', 'libm.so.6');
  onTestFinished(() => vi.unstubAllEnvs());
  await expect(compile('')).rejects.toMatchObject({
    code: 'ERR_NO_COMPILER',
    message: expect.stringMatching(/is not hiprtc[^]*Install ROCm/),
  });
});
