// Seeded random programs. A step is plain data: which thread issues it, on which queue, and what.

export const BUFFERS = 3;
export const ELEMENTS = 12;
export const QUEUES = 3;
/** Shared device arrays, of ELEMENTS each. */
export const ARRAYS = 8;
/** The thread that allocates and shares an array before the program. Every program has these two. */
export const sharerOf = (array) => array % 2;

export function randomFrom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  return (below) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 8) % below;
  };
}

const CLAUSE_TYPES = {
  enter: ['to', 'alloc'],
  exit: ['from', 'release'],
  update: ['to', 'from'],
  launch: ['to', 'from', 'tofrom', 'alloc'],
  begin: ['to', 'from', 'tofrom', 'alloc'],
  capture: ['to', 'from', 'tofrom', 'alloc'],
};

const WEIGHTS = {
  enter: 40,
  exit: 50,
  update: 24,
  launch: 56,
  begin: 8,
  end: 10,
  pin: 3,
  unpin: 4,
  open: 8,
  free: 7,
  addToShared: 12,
  capture: 14,
  replay: 14,
  close: 4,
  abort: 3,
  wait: 2,
  shutdown: 1,
};
const ACTIONS = Object.entries(WEIGHTS).flatMap(([action, weight]) => Array(weight).fill(action));

/** Mostly thirds and wholes, so that views often match, and sometimes anything, so that they clash. */
function randomRange(random) {
  const buffer = random(BUFFERS);
  const third = 4 * random(3);
  const kind = random(8);
  if (kind < 4) return { buffer, begin: third, end: third + 4 };
  if (kind < 6) return { buffer, begin: 0, end: ELEMENTS };
  const begin = random(ELEMENTS);
  return { buffer, begin, end: begin + random(ELEMENTS - begin + 1) };
}

function randomClause(random, action) {
  const types = CLAUSE_TYPES[action];
  const type = types[random(types.length)];
  const options = {};
  if (random(12) === 0) options.present = true;
  if (random(5) === 0 && type !== 'alloc' && type !== 'release') options.always = true;
  if (random(5) === 0 && action === 'exit') options.delete = true;
  const { buffer, begin, end } = randomRange(random);
  return { type, options, buffer, begin, end };
}

function randomStep(random, thread) {
  let action = ACTIONS[random(ACTIONS.length)];
  // A shutdown takes as long as a hundred other steps.
  if (action === 'shutdown' && random(4) !== 0) action = 'update';
  const queue = random(QUEUES);
  if (action === 'pin' || action === 'unpin') return { thread, action, ...randomRange(random) };
  if (action === 'open' || action === 'free') return { thread, action, array: random(ARRAYS) };
  if (action === 'addToShared') {
    const { begin, end } = randomRange(random);
    return { thread, action, queue, array: random(ARRAYS), begin, end, value: 1 + random(99) };
  }
  if (action === 'abort') return { thread, action, value: random(64), ...randomRange(random) };
  if (!(action in CLAUSE_TYPES)) return { thread, action, queue };
  const clauses = [];
  for (let left = action === 'launch' || action === 'capture' ? 2 : 1 + random(3); left > 0; left--)
    clauses.push(randomClause(random, action));
  return { thread, action, queue, value: 1 + random(99), clauses };
}

/** One thread's part of the program with that seed. */
export function stepsOf(seed, thread, length) {
  const random = randomFrom(seed * 8 + thread);
  return Array.from({ length }, () => randomStep(random, thread));
}

/** These never wait, so a thread can issue them with its queues held up. */
const UNAWAITED = ['enter', 'exit', 'update', 'launch', 'addToShared', 'replay', 'close', 'free'];

/** What a thread leaves queued when it is terminated. */
export const lastStepsOf = (seed, thread) =>
  stepsOf(~seed, thread, 30).filter(({ action }) => UNAWAITED.includes(action));

export const initialValue = (buffer, index) => 1000 * (buffer + 1) + index;
