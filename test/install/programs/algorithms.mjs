import { getDevice } from 'gpu-offload';
import { scan } from 'gpu-offload/algorithms';

const x = Float32Array.of(0, 1, 3, 5);
await scan(getDevice(), x, x);
console.log(x.join());
