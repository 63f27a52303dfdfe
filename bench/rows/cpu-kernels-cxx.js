import { compareWithC, compareWithOneCore } from '../support/cpu-kernels.js';
import { useEngine } from '../support/engines.js';

useEngine('cxx');

await compareWithC('saxpy', { ceiling: 1.3 });
await compareWithC('strideSaxpy', { ceiling: 2 });
await compareWithC('jacobi', { ceiling: 8 });
await compareWithC('nbody', { ceiling: 10 });
await compareWithC('nbody', { ceiling: 1.5, fastMath: true });
await compareWithC('matmul', { ceiling: 30 });
await compareWithC('reduce', { ceiling: 250 });
await compareWithC('shfl', { ceiling: 400 });
await compareWithC('scan');
await compareWithC('layerNorm');
await compareWithC('sgemm');
await compareWithOneCore('nbody');
await compareWithOneCore('matmul');
