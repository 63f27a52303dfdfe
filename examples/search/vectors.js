// Puts the vectors to search on a device, one after another.
import { readFile } from 'node:fs/promises';
import { random } from 'gpu-offload/algorithms';

export async function randomVectors(device, count, dimensions) {
  const vectors = device.allocate(Float32Array, count * dimensions, { name: 'vectors' });
  await random(device, vectors, { seed: 1, distribution: 'normal' });
  return { vectors, count, dimensions };
}

/** An .fvecs file has, for each vector, its length as a 32-bit integer and then its floats. */
export async function readVectors(device, path) {
  const bytes = await readFile(path);
  const dimensions = bytes.length < 4 ? 0 : bytes.readInt32LE(0);
  const stride = 4 * (1 + dimensions);
  const notFvecs = new Error(`${path} is not an .fvecs file with vectors of one length`);
  if (dimensions < 1 || bytes.length % stride !== 0) throw notFvecs;
  const count = bytes.length / stride;
  const floats = new Float32Array(count * dimensions);
  const packed = Buffer.from(floats.buffer);
  for (let row = 0; row < count; row++) {
    if (bytes.readInt32LE(row * stride) !== dimensions) throw notFvecs;
    bytes.copy(packed, 4 * row * dimensions, row * stride + 4, (row + 1) * stride);
  }
  return { vectors: await device.upload(floats, { name: 'vectors' }), count, dimensions };
}
