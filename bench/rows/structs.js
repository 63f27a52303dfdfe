import assert from 'node:assert/strict';
import { registerModule } from 'gpu-offload';
import { atMost, compare, inProcess } from '../support/compare.js';
import { device } from '../support/device.js';
import { useEitherEngine } from '../support/engines.js';
import { enterAll, ONE_THREAD, smallArrays } from '../support/small-arrays.js';

useEitherEngine();

const module = registerModule({ file: new URL('../kernels/structs.cu', import.meta.url) });
const [flat, whole] = [module.kernel('flat'), module.kernel('whole')];
const { queue } = device;

async function launches(name, launch) {
  const [x, y, z] = smallArrays(3);
  await enterAll([x, y, z]);
  function run(times) {
    for (let i = 0; i < times; i++) launch(x, y, z, i & 63);
    return queue.wait();
  }
  const check = async () => assert.equal(await device.mapped(z).at(0), 2);
  return inProcess(name, { count: 100_000, run, check });
}

await compare(
  'A queued launch with three present arrays and two scalars',
  await launches('in a struct', (x, y, z, n) => {
    queue.launch(whole, ONE_THREAD, { x, y, z, n, scale: 0.5 });
  }),
  atMost(
    1.5,
    await launches('flat', (x, y, z, n) => {
      queue.launch(flat, ONE_THREAD, x, y, z, n, 0.5);
    }),
  ),
);

const Particle = await device.struct(module, 'Particle');
const particles = Array.from({ length: 1_000_000 }, (_, id) => ({
  at: { x: id + 0.5, y: id + 0.25, z: -id - 0.5 },
  mass: 1 / (id + 2),
  id,
  charge: id + 0.125,
}));

function packByHand(values) {
  const data = new DataView(new ArrayBuffer(32 * values.length));
  for (let i = 0, offset = 0; i < values.length; i++, offset += 32) {
    const { at, mass, id, charge } = values[i];
    data.setFloat32(offset, at.x, true);
    data.setFloat32(offset + 4, at.y, true);
    data.setFloat32(offset + 8, at.z, true);
    data.setFloat32(offset + 12, mass, true);
    data.setInt32(offset + 16, id, true);
    data.setFloat64(offset + 24, charge, true);
  }
  return new Uint8Array(data.buffer);
}

const expected = packByHand(particles);

function packing(name, pack) {
  let bytes;
  function run(times) {
    for (let i = 0; i < times; i++) bytes = pack(particles);
  }
  const check = () => assert.equal(Buffer.compare(bytes, expected), 0);
  // Every few results start a full collection, which would otherwise fall on one side alone.
  return inProcess(name, { count: 8, run, check });
}

await compare(
  'Packing a million structs of six numbers',
  await packing('pack', (values) => Particle.pack(values)),
  atMost(2, await packing('a DataView loop', packByHand)),
);
