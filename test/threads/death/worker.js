// Makes one call die after so many writes, and answers whether it did.
import { parentPort, workerData } from 'node:worker_threads';
import { CALLS, PEER_CALLS, SHARED_CALLS } from './calls.js';
import { DEATH, Mortal } from './mortal.js';

// The dead still get callbacks here, and fail in them.
process.on('uncaughtException', ignoreDeath);

function ignoreDeath(error) {
  if (error !== DEATH && error.cause !== DEATH) throw error;
}

const contextOf = ({ offload }) => ({
  ...offload,
  ...workerData,
  device: offload.getDevice(workerData.deviceId),
  predecessor,
});

function predecessor(life) {
  const mortal = new Mortal();
  try {
    life(contextOf(mortal), mortal);
  } catch (error) {
    ignoreDeath(error);
  }
  mortal.die();
}

parentPort.on('message', async ({ name, writes, shared }) => {
  const mortal = new Mortal();
  const prepare = CALLS[name] ?? SHARED_CALLS[name] ?? PEER_CALLS[name];
  const call = await prepare({ ...contextOf(mortal), shared });
  mortal.dieAfter(writes);
  await Promise.race([mortal.death, (async () => call())().catch(ignoreDeath)]);
  const { isDead } = mortal;
  mortal.die();
  parentPort.postMessage(isDead);
});
