import { readFileSync } from 'node:fs';
import { getDevice, registerModule } from 'gpu-offload';

const [x, y] = [Float32Array.of(1, 2), Float32Array.of(10, 20)];

const start = performance.now();
const device = getDevice(process.env.OFFLOAD_DEVICE || 'cpu');
const module = registerModule({ file: new URL('../kernels/saxpy.cu', import.meta.url) });
const saxpy = module.kernel('saxpy');
await device.load(module);
const ready = performance.now() - start;
await device.launch(saxpy, 2, 2, 3, x, y);
const result = performance.now() - start;

if (y.join() !== '13,26') throw new Error(`saxpy gave ${y.join()}.`);
const hasNvrtc = readFileSync('/proc/self/maps', 'utf8').includes('libnvrtc');
console.log(JSON.stringify({ ready, result, hasNvrtc }));
