import { expect, test } from 'vitest';
import { registerModule } from 'gpu-offload';
import { compilerFor } from '../../../dist/compiler/compilers.js';
import { cxxCompiler } from '../../../dist/compiler/cpu/cxx/compiler.js';
import { describeEachDevice, onRealGpus } from '../../support/devices.js';
import { range } from '../cpu/compile.js';
import { expectHardCases } from './hard-cases.js';
import { expectedReport, outline, randomModule, using } from './support.js';

const { source, structs } = randomModule(range(12));

describeEachDevice('the layouts of structs', (device) => {
  const target = { kind: device.kind, architecture: device.properties.architecture };
  // The cache then spares the launches a second compile.
  const compile = using(compilerFor(target));

  test('are what a kernel sees, for random ones', async () => {
    const { manifest } = compile({ source });
    const module = registerModule(source);
    for (const at of structs.keys()) {
      const expected = expectedReport(manifest, structs, at);
      const reported = new Int32Array(expected.length);
      const kernel = module.kernel(`report${at}`);
      await device.launch(kernel, { grid: 1, block: 1 }, new Uint8Array(expected[0]), reported);
      expect([...reported], structs[at].source).toEqual(expected);
    }
  });

  test.runIf(onRealGpus)('are those of the host, for random ones', () => {
    const architecture = process.arch === 'x64' ? 'x86_64' : 'aarch64';
    const onHost = using(cxxCompiler({ kind: 'cpu', architecture }));
    expect(outline(compile({ source }).manifest)).toEqual(outline(onHost({ source }).manifest));
  });

  test.runIf(onRealGpus)('are right for the hard cases', () => expectHardCases(compile));
});
