import { compareWithC, compareWithOneCore } from '../support/cpu-kernels.js';
import { useEngine } from '../support/engines.js';

useEngine('ptx');

await compareWithC('saxpy', { ceiling: 1.3 });
await compareWithC('strideSaxpy', { ceiling: 2 });
await compareWithC('jacobi', { ceiling: 1.5 });
await compareWithC('nbody', { ceiling: 1.5 });
await compareWithC('matmul', { ceiling: 1.5, aheadOfPocl: true });
await compareWithC('reduce', { ceiling: 4, aheadOfPocl: true });
await compareWithC('shfl', { ceiling: 3 });
await compareWithC('scan');
await compareWithC('layerNorm');
await compareWithC('sgemm');
await compareWithOneCore('nbody');
await compareWithOneCore('matmul');
