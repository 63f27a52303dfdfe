// Runs the steps that a threadActor is sent.
import { parentPort, workerData } from 'node:worker_threads';
import { getDevice } from 'gpu-offload';
import { createContext } from './actor-context.js';

const context = createContext(getDevice(workerData));

parentPort.on('message', async ({ id, step, args }) => {
  try {
    const value = await (0, eval)(`(${step})`)(context, ...args);
    parentPort.postMessage({ id, value });
  } catch ({ code, message }) {
    parentPort.postMessage({ id, error: { code, message } });
  }
});
