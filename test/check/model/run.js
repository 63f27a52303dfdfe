// run.js SEED ROUNDS: prints how the checker's verdicts on random programs compare with the model's.
// It needs OFFLOAD_CHECK=strict, under which every launch with a finding fails.
import { from, getDevice, registerModule, to, tofrom } from 'gpu-offload';
import { randomFrom } from '../../threads/model/program.js';
import { BLOCKS, BYTES, encode, randomPrograms, THREADS } from './model.js';

const FEATURES = {
  plain: {},
  strong: { strong: true },
  partial: { partial: true },
  handOvers: { handOvers: true },
};

const [seed, rounds] = process.argv.slice(2).map(Number);
const random = randomFrom(seed);
const module = registerModule({ file: new URL('play.cu', import.meta.url) });
const [plain, strong] = ['play<false>', 'play<true>'].map((name) => module.kernel(name));
const device = getDevice('cpu');

async function findingIn(steps, kernel) {
  const arrays = [
    to(encode(steps)),
    tofrom(new Uint8Array(BYTES)),
    tofrom(new Int32Array(steps.length)),
    from(new Uint32Array(BLOCKS * THREADS)),
  ];
  const launch = device.launch(kernel, { grid: BLOCKS, block: THREADS }, steps.length, ...arrays);
  return launch.then(
    () => undefined,
    ({ message }) => message,
  );
}

const results = {};
for (const [name, features] of Object.entries(FEATURES)) {
  const result = (results[name] = { racy: 0, missed: [], invented: [] });
  const kernel = features.strong || features.handOvers ? strong : plain;
  for (let round = 0; round < rounds; round++) {
    const { sound, racy } = randomPrograms(random, features);
    const finding = await findingIn(sound, kernel);
    if (finding) result.invented.push({ finding, sound });
    for (const steps of racy) {
      result.racy++;
      if (!/race/.test(await findingIn(steps, kernel))) result.missed.push(steps);
    }
  }
}
console.log(JSON.stringify(results));
