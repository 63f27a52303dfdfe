import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readBundle } from '../../dist/images/bundle.js';
import { runNode } from '../support/child.js';
import { ROOT } from '../support/package.js';
import { project } from './project.js';

const STRUCTS = `
  namespace geo { struct Box { float low[2]; float3 at; }; }
  union Either { int i; float f; };
  typedef struct Tagged { bool on; } Alias;
  struct Node { int value; const Node* next; };
  struct Particle { double mass; };
  struct Hit { int id; long long key; geo::Box boxes[2]; Either either; short many[40]; };
  struct Empty {};
  struct job { int n; const float* in; geo::Box box; Either either; int* rows[2]; int many[100]; };
  __global__ void run(job j) {}
  __global__ void job_2(const Node* list, Particle* particles, Alias alias, Empty empty) {}
  __global__ void hits(Hit* all) {}
  __global__ void plain(float3 v, const float** rows, const geo::Box* const* boxes) {}`;

const RIGHT = [
  'run, 1, good',
  'run, 1, bytes',
  'run, 1, { ...good, in: to(x), rows: [device.mapped(ints), null] }',
  'run, 1, { ...good, box: bytes, rows: bytes, many: ints }',
  'run, 1, { ...good, box: { low: x, at: { x: 1, y: 2, z: 3 } } }',
  'run, 1, { ...good, box: { low: [1, 2], at: bytes } }',
  'job_2, 1, list, bytes, alias, {}',
  'job_2, 1, [list, { value: 1n, next: to(bytes) }], device.mapped(bytes), tagged, {}',
  'job_2, 1, null, null, { on: true }, bytes',
  'plain, 1, [1, 2, 3], [x, to(x), device.mapped(x), null], [box, [box, box], null, bytes]',
  'plain, 1, { x: 1, y: 2, z: 3 }, bytes, null',
  'plain, 1, x, null, to(bytes)',
];
const WRONG = [
  'run, 1, { n: 1 }',
  'run, 1, { ...good, extra: 1 }',
  'run, 1, null',
  'run, 1, [good]',
  "run, 1, { ...good, n: '1' }",
  'run, 1, { ...good, in: ints }',
  'run, 1, { ...good, in: to(ints) }',
  'run, 1, { ...good, in: [1, 2] }',
  'run, 1, { ...good, either: { i: 1 } }',
  'run, 1, { ...good, either: null }',
  'run, 1, { ...good, box: to(bytes) }',
  'run, 1, { ...good, rows: [ints] }',
  'run, 1, { ...good, rows: [ints, x] }',
  'run, 1, { ...good, many: x }',
  'run, 1, { ...good, box: { ...box, low: [1, 2, 3] } }',
  'run, 1, { ...good, box: { ...box, low: ints } }',
  'run, 1, { ...good, box: { ...box, low: to(x) } }',
  'run, 1, { ...good, box: { ...box, low: device.mapped(x) } }',
  'job_2, 1, { value: 1, next: { value: 2 } }, null, alias, {}',
  'job_2, 1, null, particle, alias, {}',
  'job_2, 1, null, [particle], alias, {}',
  'job_2, 1, null, null, { on: 1 }, {}',
  'job_2, 1, null, null, alias, { on: true }',
  'plain, 1, [1, 2], null, null',
  'plain, 1, { x: 1, y: 2 }, null, null',
  'plain, 1, x, [ints], null',
  'plain, 1, x, [[x]], null',
  'plain, 1, x, null, box',
];

test('a bundle carries its structs, and its typed module checks objects against them', async () => {
  const { cwd, build, read } = project({
    'k.cu': STRUCTS,
    'main.mts': `import { getDevice, to } from 'gpu-offload';
      import kernels, { job_2, plain, run } from './k.bundle.mjs';
      import type { Alias, geo_Box, Hit, job, Node, Particle, Tagged } from './k.bundle.mjs';
      const device = getDevice();
      const [x, ints, bytes] = [new Float32Array(4), new Int32Array(4), new Uint8Array(4)];
      const box: geo_Box = { low: [1, 2], at: [1, 2, 3] };
      const good: job = { n: 1, in: to(x), box, either: bytes, rows: [ints, null], many: [...ints] };
      const list: Node = { value: 1, next: { value: 2, next: null } };
      const particle: Particle = { mass: 1 };
      const [alias, tagged]: [Alias, Tagged] = [{ on: true }, { on: false }];
      const Hits = await device.struct<Hit>(kernels, 'Hit');
      const [hit] = Hits.unpack(bytes);
      const sum: number = hit.id + hit.boxes[1].at.z + hit.boxes[0].low[1] + hit.many[9] + hit.either[0];
      hit.key += 1n;
      Hits.pack([hit, { ...hit, id: 1n }]);
      device.launch(run, 1, { ...good, box: hit.boxes[0] });
      const own: { a: string }[] = (await device.struct<{ a: string }>(kernels, 'A')).unpack(bytes);
      const loose: unknown = (await device.struct(kernels, 'A')).unpack(bytes)[0].a;
      ${RIGHT.map((call) => `device.launch(${call});`).join('\n')}
      ${WRONG.map((call) => `// @ts-expect-error\ndevice.launch(${call});`).join('\n')}`,
  });
  const built = await build('k.cu --target compute_80');
  expect(built).toMatchObject({ status: 0, stderr: expect.not.stringContaining('Warning') });
  const [{ manifest }] = readBundle(read('k.bundle'), 'k');
  const type = manifest.types[manifest.kernels[0].parameters[0].dataType];
  expect(type).toMatchObject({ kind: 'struct', name: 'job', size: 456 });

  // skipLibCheck would skip a declaration file's own text.
  renameSync(join(cwd, 'k.bundle.d.mts'), join(cwd, 'k.bundle.mts'));
  const options = '--noEmit --strict --skipLibCheck --module nodenext --types node --typeRoots';
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const args = [tsc, 'main.mts', ...options.split(' '), join(ROOT, 'node_modules/@types')];
  expect(await runNode(args, { cwd })).toEqual({ status: 0, stdout: '', stderr: '' });
});

test('a struct whose fields differ between targets is a warning', async () => {
  const { build } = project({
    'k.cu': `struct S {
      #if __CUDA_ARCH__ > 800
        int more;
      #endif
        int n;
      };
      __global__ void k(S s) {}`,
  });
  const { stderr } = await build('k.cu --types-only --target compute_80,compute_90');
  expect(stderr).toMatch(/^Warning: k has other parameters on compute_90 /m);
});

test('a struct that cannot be described is a warning', async () => {
  const { build } = project({
    // The variable has the name of the survey's namespace.
    'k.cu': '__device__ int __offload_survey; struct S { int n; }; __global__ void k(S s) {}',
  });
  expect(await build('k.cu --target compute_80')).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^Warning: S will take only bytes on compute_80: it could not /m),
  });
});

test('--types-only writes a module that registers the source, with its options', async () => {
  const { cwd, build, read } = project({
    'app/src/k#1.cu': `#include <far.cuh>
      template <class T> __global__ void set(T* x) { *x = FAR + GIVEN + FLAGGED; }`,
    'app/headers/far.cuh': '#define FAR 100',
    'main.mjs': `import { getDevice } from 'gpu-offload';
      import { set_int } from './moved/types/k.mjs';
      const x = new Int32Array(1);
      await getDevice('cpu').launch(set_int, { grid: 1, block: 1 }, x);
      console.log(x[0]);`,
  });
  const built = await build(
    'app/src/k#1.cu --types-only -o app/types/k --kernel set<int> -I app/headers -DGIVEN=20 ' +
      '--flag cpu:-DFLAGGED=3',
  );
  expect(built.stderr).toMatch(/^\[1\/1\] .*\nWrote app\/types\/k\.mjs \(1 kernel\) and /);
  expect(readdirSync(join(cwd, 'app/types'))).toEqual(['k.d.mts', 'k.mjs']);
  expect(`${read('app/types/k.d.mts')}`).toContain('gpu.Kernel<[x: Int32Array]>');

  renameSync(join(cwd, 'app'), join(cwd, 'moved'));
  expect(await runNode(['main.mjs'], { cwd })).toEqual({ status: 0, stdout: '123\n', stderr: '' });
});

test('--types-only refuses --embed', async () => {
  const { build } = project({ 'k.cu': '__global__ void k() {}' });
  expect(await build('k.cu --types-only --embed')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/makes no bundle for --embed/),
  });
});
