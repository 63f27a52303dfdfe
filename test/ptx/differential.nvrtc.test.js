// `npm run soak -- --engines N` goes on from here.
import { expect, test } from 'vitest';
import { compareEngines, interpreter, vectorCode, WIDTHS } from './differential/compare.js';
import { generateKernel, KINDS } from './differential/generate.js';

const kernels = KINDS.map((_, seed) => generateKernel(seed));

test('the sample has every kind of statement', () => {
  expect(new Set(kernels.flatMap(({ kinds }) => [...kinds]))).toEqual(new Set(KINDS));
});

test('generated kernels agree among the cxx engine, vector code and the interpreter', async () => {
  const [widest, ...narrower] = WIDTHS;
  const { differences, paths } = await compareEngines(kernels, [
    vectorCode('-O2', ...widest),
    ...narrower.map((flags) => vectorCode('-O0', ...flags)),
    interpreter('-O0'),
  ]);
  expect(differences).toEqual([]);
  expect(new Set(paths.map(({ name }) => name))).toEqual(
    new Set(['vectors', 'warp vectors', 'interpreter']),
  );
}, 180_000);
