// webgpu.js saxpy|jacobi SIZE COUNT
import { jacobiProblem, saxpyProblem } from '../support/problems.js';
import { millisecondsOf, requirePeer, serve } from './serve.js';

const { create, globals } = requirePeer('webgpu');
const { GPUBufferUsage: Usage, GPUMapMode } = globals;
const work = process.argv[2];
const [n, count] = process.argv.slice(3).map(Number);

const works = {
  saxpy() {
    const { a, x, y, check } = saxpyProblem(n);
    const main = `@workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) {
      let i = id.y * 65536 + id.x;
      if (i < ${n}) { output[i] += ${a} * input[i]; }
    }`;
    // One dimension holds at most 65,535 groups.
    return { main, groups: [256, Math.ceil(n / 65536)], input: x, output: y, check };
  },
  jacobi() {
    const main = `@workgroup_size(32, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
      if (id.x > 0 && id.x < ${n - 1} && id.y > 0 && id.y < ${n - 1}) {
        let i = id.y * ${n} + id.x;
        output[i] = 0.25 * (input[i - 1] + input[i + 1] + input[i - ${n}] + input[i + ${n}]);
      }
    }`;
    return { main, groups: [Math.ceil(n / 32), Math.ceil(n / 8)], ...jacobiProblem(n) };
  },
};
const { main, groups, input, output, check } = works[work]();

// Exported to keep it alive: collecting it ends its devices.
export const gpu = create([]);
const device = await (await gpu.requestAdapter()).requestDevice();
const code = `
  @group(0) @binding(0) var<storage, read> input: array<f32>;
  @group(0) @binding(1) var<storage, read_write> output: array<f32>;
  @compute ${main}`;
const compute = { module: device.createShaderModule({ code }) };
const pipeline = device.createComputePipeline({ layout: 'auto', compute });
const buffers = [input, output].map((array) => {
  const usage = Usage.STORAGE | Usage.COPY_DST | Usage.COPY_SRC;
  const buffer = device.createBuffer({ size: array.byteLength, usage });
  device.queue.writeBuffer(buffer, 0, array);
  return buffer;
});
const bindings = device.createBindGroup({
  layout: pipeline.getBindGroupLayout(0),
  entries: buffers.map((buffer, binding) => ({ binding, resource: { buffer } })),
});

function submit(encode) {
  const encoder = device.createCommandEncoder();
  encode(encoder);
  device.queue.submit([encoder.finish()]);
  return device.queue.onSubmittedWorkDone();
}

function run(times) {
  return submit((encoder) => {
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, bindings);
    for (let i = 0; i < times; i++) pass.dispatchWorkgroups(...groups);
    pass.end();
  });
}

await run(1);
const size = output.byteLength;
const readable = device.createBuffer({ size, usage: Usage.MAP_READ | Usage.COPY_DST });
await submit((encoder) => encoder.copyBufferToBuffer(buffers[1], 0, readable, 0, size));
await readable.mapAsync(GPUMapMode.READ);
check(new Float32Array(readable.getMappedRange()));

await serve(async () => (await millisecondsOf(() => run(count))) / count);
