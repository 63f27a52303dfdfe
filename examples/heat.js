// Heat spreads through a plate, on the best device and in plain JS.
// node examples/heat.js [--size 1024] [--steps 1000] [--out heat.png]
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { getDevice, registerModule, to, tofrom } from 'gpu-offload';
import { PNG } from 'pngjs';

const RATE = 0.2; // stable up to 0.25
const STEPS_PER_REPLAY = 20; // even, so that each replay starts from the same array
const [COLD, HOT] = [20, 500];
// A device may fuse a multiplication with an addition, which rounds once where JS rounds twice.
const TOLERANCE = 1e-9;

const { size, steps, out } = readOptions();
const device = getDevice();
const module = registerModule({ file: new URL('heat.cu', import.meta.url) });
const diffuse = module.kernel('diffuse');
await device.load(module);

console.log(`Heat diffusion in float64: ${size} x ${size}, ${steps} steps`);
console.log(`Device:      ${device.id} (${device.properties.name})`);
const onDevice = await timed(diffuseOnDevice);
const { uploadedBytes, downloadedBytes } = device.stats();
console.log(`Device time: ${onDevice.ms.toFixed(0)} ms, copies included`);
console.log(`Bytes moved: ${uploadedBytes} up, ${downloadedBytes} down`);
const inJs = await timed(diffuseInJs);
console.log(`JS time:     ${inJs.ms.toFixed(0)} ms (${(inJs.ms / onDevice.ms).toFixed(1)}x)`);

const difference = inJs.plate.reduce(
  (most, value, i) => Math.max(most, Math.abs(value - onDevice.plate[i])),
  0,
);
const agrees = difference <= TOLERANCE;
console.log(
  `Result:      ${agrees ? 'agrees with JS' : 'WRONG'}, at most ${difference.toExponential(1)} apart`,
);
writeFileSync(out, toPng(onDevice.plate));
console.log(`Picture:     ${out}`);
process.exitCode = agrees ? 0 : 1;

async function diffuseOnDevice(first, second) {
  const [last, other] = steps % 2 === 0 ? [first, second] : [second, first];
  function advance(commands, count) {
    for (let step = 0, now = first, next = second; step < count; step++) {
      commands.launch(diffuse, { threads: [size, size] }, size, RATE, now, next);
      [now, next] = [next, now];
    }
  }
  // Both arrays stay on the device for all the steps, and only the last one comes back.
  await device.region([tofrom(last), to(other)], async () => {
    const graph = await device.capture((commands) => advance(commands, STEPS_PER_REPLAY));
    for (let left = steps; left >= STEPS_PER_REPLAY; left -= STEPS_PER_REPLAY)
      device.queue.replay(graph);
    graph.close(); // or it would keep the arrays mapped, and nothing would come back
    advance(device.queue, steps % STEPS_PER_REPLAY);
  });
  return last;
}

function diffuseInJs(now, next) {
  for (let step = 0; step < steps; step++) {
    stepInJs(size, RATE, now, next);
    [now, next] = [next, now];
  }
  return now;
}

function stepInJs(size, rate, now, next) {
  for (let y = 1; y < size - 1; y++) {
    for (let i = y * size + 1; i < (y + 1) * size - 1; i++) {
      next[i] =
        now[i] + rate * (now[i - 1] + now[i + 1] + now[i - size] + now[i + size] - 4 * now[i]);
    }
  }
}

async function timed(simulate) {
  const first = heatedPlate();
  const second = first.slice();
  const start = performance.now();
  const plate = await simulate(first, second);
  return { plate, ms: performance.now() - start };
}

/** A cold plate with a hot spiral, which widens as it goes out. */
function heatedPlate() {
  return new Float64Array(size * size).map((_, i) => {
    const [x, y] = [(i % size) / size - 0.5, Math.floor(i / size) / size - 0.5];
    const radius = Math.hypot(x, y);
    const onArm = Math.cos(3 * Math.atan2(y, x) - 24 * Math.sqrt(radius)) > 0.3;
    return onArm && radius < 0.43 ? HOT : COLD;
  });
}

/** Black through red and yellow to white. */
function toPng(plate) {
  const png = new PNG({ width: size, height: size });
  const level = (share) => Math.round(255 * Math.min(1, Math.max(0, share)));
  plate.forEach((temperature, i) => {
    const heat = (3 * (temperature - COLD)) / (HOT - COLD);
    png.data.set([level(heat), level(heat - 1), level(heat - 2), 255], 4 * i);
  });
  return PNG.sync.write(png);
}

function readOptions() {
  const option = (value) => ({ type: 'string', default: value });
  const options = { size: option('1024'), steps: option('1000'), out: option('heat.png') };
  try {
    const { values } = parseArgs({ options });
    const wrong = ['size', 'steps'].find((name) => !/^[1-9]\d*$/.test(values[name]));
    if (wrong) throw new Error(`--${wrong} takes a whole number above 0, not ${values[wrong]}.`);
    return { size: Number(values.size), steps: Number(values.steps), out: values.out };
  } catch (error) {
    console.error(`${error.message}\nUsage: heat.js [--size 1024] [--steps 1000] [--out heat.png]`);
    process.exit(2);
  }
}
