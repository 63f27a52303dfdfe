import { describe, expect, it } from 'vitest';
import { getDevice, registerModule } from 'gpu-offload';
import { expectError } from '../../support/expectations.js';

const SOURCE = `
  #include <cooperative_groups.h>

  namespace cg = cooperative_groups;

  __device__ __noinline__ float sample(cudaTextureObject_t picture) {
    return tex2D<float>(picture, 0.5f, 1.5f);
  }

  __global__ void texture(float* x) { *x = sample(*x); }
  __global__ void surface(float* x) { surf2Dwrite(1.f, cudaSurfaceObject_t(*x), 0, 0); }
  __global__ void gridBarrier(float* x) { *x = 1; cg::this_grid().sync(); }
  __global__ void clusterBarrier(float* x) { *x = 1; cg::this_cluster().sync(); }
  __global__ void __cluster_dims__(2) inClusters(float* x) { *x = 1; }
  __global__ void clusterRank(float* x) { *x = cg::this_cluster().block_rank(); }
  __global__ void plain(float* x) { x[cg::this_grid().thread_rank()] = 7; }`;

describe('a module with kernels that the CPU device cannot run', () => {
  const device = getDevice('cpu');
  const module = registerModule({ source: SOURCE, flags: { cuda: ['-arch=compute_90'] } });
  const shape = { grid: 2, block: 1 };

  it('loads, and runs its other kernels', async () => {
    await device.load(module);
    const x = new Float32Array(2);
    await device.launch(module.kernel('plain'), shape, x);
    expect([...x]).toEqual([7, 7]);
  });

  it.each([
    ['texture', 'a texture'],
    ['surface', 'a surface'],
    ['gridBarrier', 'a barrier for the whole grid'],
    ['clusterBarrier', 'clusters'],
    ['inClusters', 'clusters'],
    ['clusterRank', 'clusters'],
  ])('refuses %s before it runs', async (name, feature) => {
    const x = new Float32Array(2);
    const launch = () => device.launch(module.kernel(name), shape, x);
    await expectError(launch, 'ERR_UNSUPPORTED', `Kernel ${name} uses ${feature}`);
    expect([...x]).toEqual([0, 0]);
  });
});
