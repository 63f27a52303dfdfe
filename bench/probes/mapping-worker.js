import { parentPort } from 'node:worker_threads';
import { amongPresent } from '../support/small-arrays.js';

const { run, check } = await amongPresent(16);
parentPort.on('message', async (request) => {
  await (request === 'check' ? check() : run(request));
  parentPort.postMessage('done');
});
