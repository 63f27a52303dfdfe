// Random programs for play.cu, and a plain model of their races, with a vector clock for each thread.

export const [BLOCKS, THREADS, BYTES] = [3, 64, 512];
const [READ, WRITE, BARRIER, WARP_BARRIER, VOLATILE_READ, VOLATILE_WRITE, ATOMIC, HAND_OVER] =
  Array(8).keys();
const FIELDS = 'operation isShared bytes start layout value first end blocks lanes'.split(' ');

export const encode = (steps) =>
  Int32Array.from(steps.flatMap((step) => FIELDS.map((field) => step[field] ?? 0)));

const range = (first, end) => Array.from({ length: end - first }, (_, at) => first + at);
const isStrong = ({ operation }) => operation >= VOLATILE_READ;
const isStore = ({ operation }) => operation === WRITE || operation === VOLATILE_WRITE;
const isWrite = (access) => isStore(access) || access.operation === ATOMIC;

/** `features` may have `strong` accesses, `partial` warp barriers and `handOvers` by a flag. */
function randomStep(random, features) {
  const pick = (list) => list[random(list.length)];
  const blocks = pick([1, 2, 4, 7, 7]);
  const kind = random(10);
  if (kind === 0) return { operation: BARRIER, blocks };
  if (kind === 1) {
    const lanes = features.partial ? pick([-1, 0xffff, ~0xffff, 3, 6, 0x0ff0]) : -1;
    const [first, end] = pick([
      [0, 32],
      [32, 64],
      [0, 64],
    ]);
    return { operation: WARP_BARRIER, blocks, first, end, lanes };
  }
  const thread = () => pick([0, 0, 1, 2, 15, 16, 31, 32, 33, 63]);
  if (kind <= 3 && features.handOvers) {
    const [giver, taker] = [random(BLOCKS), random(BLOCKS)].sort();
    return { operation: HAND_OVER, blocks: giver, first: thread(), value: taker, end: thread() };
  }
  const plain = [READ, READ, WRITE, WRITE];
  const operation = pick(
    features.strong ? [...plain, VOLATILE_READ, VOLATILE_WRITE, ATOMIC] : plain,
  );
  const bytes = operation === ATOMIC ? 4 : pick([1, 2, 4, 4]);
  const first = thread();
  return {
    operation,
    isShared: random(2),
    bytes,
    start: bytes * pick([0, 0, 1, 2, 15, 16, 32]),
    layout: pick([0, 1, 1, 1, 2, 3, 63]),
    value: pick([-1, 1, 1, 2]),
    first,
    end: Math.min(THREADS, first + pick([1, 1, 2, 16, 32, 64])),
    blocks,
  };
}

function conflicts(earlier, later, clock) {
  if (!isWrite(earlier) && !isWrite(later)) return false;
  if (isStrong(earlier) && isStrong(later)) return false;
  if (isStore(earlier) && isStore(later) && earlier.value === later.value) return false;
  return earlier.thread !== later.thread && earlier.time >= clock[earlier.thread];
}

export function hasRace(steps) {
  const all = range(0, BLOCKS * THREADS);
  // Thread t is ordered after the accesses that thread u made before step clocks[t][u].
  const clocks = all.map(() => new Int32Array(all.length));
  const synchronise = (givers, takers, time) => {
    const joined = new Int32Array(all.length);
    for (const giver of givers) {
      clocks[giver].forEach((known, other) => (joined[other] = Math.max(joined[other], known)));
      joined[giver] = time;
    }
    for (const taker of takers) {
      clocks[taker] = clocks[taker].map((known, other) => Math.max(known, joined[other]));
    }
  };
  const accesses = new Map();
  const touch = (step, time, block, number) => {
    const { operation, isShared, bytes, start, layout } = step;
    const index = layout <= 1 ? layout * number : (number * layout) & 63;
    const thread = block * THREADS + number;
    return range(0, bytes).some((byte) => {
      const value = byte > 0 ? 0 : step.value < 0 ? number : step.value;
      const key = start + index * bytes + byte + (isShared ? (block + 1) * BYTES : 0);
      const access = { operation, thread, time, value };
      if (!accesses.has(key)) accesses.set(key, []);
      accesses.get(key).push(access);
      return accesses.get(key).some((earlier) => conflicts(earlier, access, clocks[thread]));
    });
  };
  return steps.some((step, time) => {
    const { operation, first, end } = step;
    if (operation === HAND_OVER) {
      synchronise([step.blocks * THREADS + first], [step.value * THREADS + end], time);
      return false;
    }
    return range(0, BLOCKS).some((block) => {
      if (!((step.blocks >> block) & 1)) return false;
      const meet = (numbers) => {
        const threads = numbers.map((number) => block * THREADS + number);
        synchronise(threads, threads, time);
      };
      if (operation === BARRIER) meet(range(0, THREADS));
      else if (operation !== WARP_BARRIER) {
        return range(first, end).some((number) => touch(step, time, block, number));
      } else {
        for (let warp = first; warp < end; warp += 32) {
          meet(range(warp, warp + 32).filter((number) => (step.lanes >> (number % 32)) & 1));
        }
      }
      return false;
    });
  });
}

/** Gives a program with no race, and some that are one step away from it and have one. */
export function randomPrograms(random, features) {
  let sound = [];
  const racy = [];
  for (let tries = 0; tries < 30; tries++) {
    const changed = sound.toSpliced(random(sound.length + 1), 0, randomStep(random, features));
    if (hasRace(changed)) racy.push(changed);
    else sound = changed;
  }
  const shorter = sound.map((_, at) => sound.toSpliced(at, 1));
  const missesBarrier = (steps, at) => sound[at].bytes === undefined && hasRace(steps);
  return { sound, racy: [...racy.slice(-3), ...shorter.filter(missesBarrier)] };
}
