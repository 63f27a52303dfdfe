// Runs every kernel of a stored bundle on the default device, and prints the results.
import { from, getDevice, registerModule } from 'gpu-offload';

const [format = '1'] = process.argv.slice(2);
const module = registerModule({
  file: new URL(`fixtures/format-${format}.bundle`, import.meta.url),
});
const launch = (name, ...rest) => getDevice().launch(module.kernel(name), ...rest);
const visits = Int32Array.of(100);
module.global('visits', visits);
module.global('weights', Float32Array.of(1, 10));

const y = Float32Array.of(1, 2, 3);
await launch('saxpy', 3, 3, 2, Float32Array.of(10, 20, 30), y);
console.log('saxpy', ...y);

const total = new Int32Array(1);
const numbers = Int32Array.from({ length: 1024 }, (_, i) => i);
await launch('sum', { grid: 8, block: 128, sharedBytes: 16 }, numbers, total);
console.log('sum', ...total);

const line = new DataView(new ArrayBuffer(8));
line.setFloat32(0, 0.5, true);
line.setInt32(4, 7, true);
const x = Float64Array.of(4, 9, 16);
await launch('weigh', { grid: 1, block: 2 }, line, true, 3n, x);
await getDevice().update(from(visits));
console.log('weigh', ...x.map(Math.round), ...visits);

const shorts = Int16Array.of(1, -2);
await launch('math::scale<short,3>', { grid: 1, block: 2 }, shorts);
console.log('scale', ...shorts);

const refusal = await launch('saxpy', 3, 3, 2, x, y).catch((error) => error);
console.log(refusal.message);

if (getDevice().kind === 'cpu') {
  const fault = await launch('report', { grid: 1, block: 1 }, Int32Array.of(-5)).catch((e) => e);
  console.log(fault.message);
}
