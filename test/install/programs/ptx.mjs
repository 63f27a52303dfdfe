import { getDevice, registerModule } from 'gpu-offload';

const square = registerModule({ file: 'square.ptx' }).kernel('square', { params: ['float*'] });
const x = Float32Array.of(0, 1, 2, 3);
await getDevice().launch(square, { grid: 1, block: x.length }, x);
console.log(x.join());
