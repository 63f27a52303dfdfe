import { getDevice, registerModule } from 'gpu-offload';
import { millisecondsOf } from '../peers/serve.js';
import { checkOutput, fileOf, inputOf, problems } from '../support/cpu-problems.js';

const problem = problems.sgemm;
const module = registerModule({ file: fileOf(problem) });
const ready = await millisecondsOf(() => getDevice('cpu').load(module));

const output = new Float32Array(problem.length);
await getDevice('cpu').launch(module.kernel('sgemm'), ...problem.launch(inputOf(problem), output));
checkOutput(problem, output);
console.log(ready);
