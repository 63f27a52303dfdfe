import { expect } from 'vitest';
import { cell, eachThread, range, store, testCases, THREADS } from './support/cases.js';
import { FORMATS, pack, unpack } from './support/numbers.js';

const pick = (isFirst) => (format, r, s) => {
  const [x, y] = [r, s].map(format.decode);
  if (Number.isNaN(x) || Number.isNaN(y)) return Number.isNaN(x) ? s : r;
  return isFirst(x, y) ? r : s;
};

/** What memory holds afterwards, if it held r. */
const OPERATIONS = {
  and: (_, r, s) => r & s,
  or: (_, r, s) => r | s,
  xor: (_, r, s) => r ^ s,
  exch: (_, r, s) => s,
  cas: (_, r, s, t) => (r === s ? t : r),
  inc: (_, r, s) => (r >= s ? 0n : r + 1n),
  dec: (_, r, s) => (r === 0n || r > s ? s : r - 1n),
  add: ({ encode, decode }, r, s) => encode(decode(r) + decode(s)),
  min: pick((x, y) => x < y),
  max: pick((x, y) => x > y),
};

const SHARED = 'mad.lo.u32 %r16, %t, 16, %shared;';
const GLOBAL = 'mad.wide.u32 %d16, %t, 16, %memory;';
const GENERIC_SHARED = `${SHARED} cvt.u64.u32 %d16, %r16; cvta.shared.u64 %d16, %d16;`;

/** Each sets up an address for the thread alone. */
const PLACES = {
  global: { space: '.global', setUp: GLOBAL, address: '[%d16]' },
  shared: { space: '.shared', setUp: SHARED, address: '[%r16]' },
  'generic global': { space: '', setUp: GLOBAL, address: '[%d16]' },
  'generic shared': { space: '', setUp: GENERIC_SHARED, address: '[%d16]' },
};

/** Each thread has one pair of edge values. `form` is such as 'atom.add.noftz.v2.f16x2'. */
function edgeCase(form, place) {
  const [, operation] = /\.(and|x?or|exch|cas|inc|dec|add|min|max)\./.exec(form);
  const [, vector = 1, type, packed = 1] = /(?:\.v(\d))?\.([a-z]+\d+)(?:x(\d))?$/.exec(form);
  const format = FORMATS[type];
  const [count, bits] = [vector * packed, format.bits * packed];
  const isRed = form.startsWith('red');
  const { space, setUp, address } = PLACES[place];

  const elements = (choose) => eachThread((t) => range(count, (i) => format.edges[choose(t, i)]));
  const olds = elements((t, i) => (t + i) % 8);
  const values = elements((t, i) => ((t >> 3) + 3 * i) % 8);
  const swaps = elements((t) => (t + 3) % 8);

  const prefix = { 16: '%h', 32: '%r', 64: '%d', 128: '%q' }[bits];
  const names = (which) => range(vector, (i) => prefix + (which * vector + i));
  const operand = (which) => (vector > 1 ? `{${names(which)}}` : names(which)[0]);
  const move = (which, line) =>
    names(which)
      .map((name, i) => line(name, (i * bits) / 8))
      .join('');
  const read = (which, slot) =>
    move(which, (name, offset) => `ld.global.b${bits} ${name}, ${cell(slot, offset)};`);
  const sources = operation === 'cas' ? `${operand(1)}, ${operand(2)}` : operand(1);

  const flushes = type === 'f32' && place.endsWith('global');
  const flush = flushes ? format.flush : (value) => value;
  const expected = (t, i) =>
    flush(OPERATIONS[operation](format, flush(olds[t][i]), flush(values[t][i]), swaps[t][i]));
  const split = (slot) => slot.map((value) => unpack(value, format.bits, count));
  return {
    name: `${form} in ${place} memory`,
    inputs: [olds, values, swaps].map((slot) => slot.map((each) => pack(each, format.bits))),
    outputs: 2,
    memory: new Uint8Array(16 * THREADS),
    body: `
      ${bits === 128 ? '.reg .b128 %q<3>;' : ''}
      ${setUp}
      ld.global.v2.b64 {%d20, %d21}, ${cell(0)};
      st${space}.v2.b64 ${address}, {%d20, %d21};
      ${read(1, 1)}
      ${operation === 'cas' ? read(2, 2) : ''}
      ${form.replace('.', `${space}.`)} ${isRed ? '' : `${operand(0)},`} ${address}, ${sources};
      ${isRed ? '' : move(0, (name, offset) => `st.global.b${bits} ${cell(3, offset)}, ${name};`)}
      ld.volatile${space}.v2.b64 {%d20, %d21}, ${address};
      st.global.v2.b64 ${cell(4)}, {%d20, %d21};`,
    check([returned, left]) {
      if (!isRed) expect(split(returned)).toEqual(olds);
      expect(split(left).map((each) => each.map(format.canonical))).toEqual(
        eachThread((t) => range(count, (i) => format.canonical(expected(t, i)))),
      );
      expect(left.filter((value) => value >> BigInt(count * format.bits))).toEqual([]);
    },
  };
}

const forms = (operations, types) =>
  operations.split(' ').flatMap((each) => types.split(' ').map((type) => `${each}.${type}`));
const inPlaces = (opcode, list, ...places) =>
  list.flatMap((form) => places.map((place) => edgeCase(`${opcode}.${form}`, place)));

testCases('atomics at their edge values', { sm: 80 }, [
  ...inPlaces(
    'atom',
    [
      ...forms('and or xor exch cas', 'b32 b64'),
      ...forms('min max', 'u32 s32 u64 s64'),
      ...forms('add', 'u32 s32 u64 f32 f64 noftz.f16 noftz.f16x2'),
      ...['inc.u32', 'dec.u32', 'cas.b16'],
    ],
    'global',
    'shared',
  ),
  ...inPlaces('atom', ['add.f32', 'cas.b32'], 'generic global', 'generic shared'),
  ...inPlaces('atom', ['acq_rel.sys.add.u32', 'acquire.cta.exch.b32'], 'global'),
  ...inPlaces('red', ['add.f32', 'release.gpu.max.s32', 'add.noftz.f16x2'], 'global', 'shared'),
]);

testCases('the atomics of sm_90', { sm: 90 }, [
  ...inPlaces('atom', forms('cas exch', 'b128'), 'global', 'shared'),
  ...inPlaces('atom', forms('add.noftz', 'bf16 bf16x2'), 'global', 'shared'),
  ...inPlaces('atom', forms('add', 'v2.f32 v4.f32'), 'global'),
  ...inPlaces('atom', forms('add.noftz min.noftz max.noftz', 'v8.f16 v2.bf16 v4.f16x2'), 'global'),
  ...inPlaces('red', ['add.v4.f32', 'cluster.max.noftz.v2.bf16x2'], 'global'),
  {
    name: 'a vector may swap its own registers',
    outputs: 2,
    memory: new Float32Array(4 * THREADS).map((_, i) => [10, 20, 0, 0][i % 4]),
    body: `
      ${GLOBAL}
      mov.f32 %r0, 1.0;
      mov.f32 %r1, 2.0;
      atom.global.add.v2.f32 {%r1, %r0}, [%d16], {%r0, %r1};
      ${store(0, '%r1', '%r0')}`,
    check([first, second], memory) {
      expect([first[0], second[0]].map(FORMATS.f32.decode)).toEqual([10, 20]);
      expect([...memory.subarray(0, 2)]).toEqual([11, 22]);
    },
  },
]);

const BLOCKS = 256;

testCases('atomics that contend', { sm: 80, grid: BLOCKS }, [
  {
    name: 'each thread of the grid draws a different ticket',
    memory: new Uint32Array(1 + BLOCKS * THREADS),
    body: `
      atom.global.add.u32 %r0, [%memory], 1;
      mad.wide.u32 %d0, %r0, 4, %memory;
      atom.global.inc.u32 _, [%d0+4], 9;`,
    check: (_, [count, ...draws]) =>
      expect([count, new Set(draws)]).toEqual([BLOCKS * THREADS, new Set([1])]),
  },
  {
    name: 'runs of active lanes with one address lose no update',
    memory: new Float64Array(8),
    body: `
      div.u32 %r0, %t, 5;
      rem.u32 %r0, %r0, 8;
      mad.wide.u32 %d0, %r0, 8, %memory;
      cvt.rn.f64.u32 %d1, %t;
      rem.u32 %r1, %t, 3;
      setp.ne.u32 %p0, %r1, 0;
      @%p0 red.global.add.f64 [%d0], %d1;`,
    check(_, sums) {
      const expected = new Float64Array(8);
      for (const t of eachThread()) expected[Math.floor(t / 5) % 8] += t % 3 ? BLOCKS * t : 0;
      expect(sums).toEqual(expected);
    },
  },
  {
    name: 'lanes that share a bin of a histogram each see a different count',
    memory: new Uint32Array(2 * THREADS),
    body: `
      mad.lo.u32 %r0, %t, 4, %shared;
      st.shared.u32 [%r0], 0;
      bar.sync 0;
      and.b32 %r1, %t, 1;
      mad.lo.u32 %r0, %r1, 4, %shared;
      atom.shared.add.u32 %r2, [%r0], 2;
      bar.sync 0;
      setp.lt.u32 %p0, %t, 6;
      @%p0 atom.shared.add.u32 %r3, [%r0], 2;
      bar.sync 0;
      add.u32 %r2, %r2, %r1;
      mad.wide.u32 %d0, %r2, 4, %memory;
      red.global.add.u32 [%d0], 1;
      add.u32 %r3, %r3, %r1;
      mad.wide.u32 %d0, %r3, 4, %memory;
      @%p0 red.global.add.u32 [%d0], 1;`,
    check: (_, seen) =>
      expect([...seen]).toEqual(range(2 * THREADS, (count) => (count < THREADS + 6 ? BLOCKS : 0))),
  },
  {
    name: 'one instruction reaches both spaces through generic addresses',
    memory: new Uint32Array(2),
    body: `
      st.shared.u32 [window], 0;
      bar.sync 0;
      cvta.shared.u64 %d0, window;
      and.b32 %r0, %t, 1;
      setp.eq.u32 %p0, %r0, 0;
      selp.b64 %d0, %d0, %memory, %p0;
      atom.add.u32 %r0, [%d0], 1;
      bar.sync 0;
      ld.shared.u32 %r0, [window];
      atom.global.max.u32 _, [%memory+4], %r0;`,
    check: (_, counts) => expect([...counts]).toEqual([(BLOCKS * THREADS) / 2, THREADS / 2]),
  },
  {
    name: 'a lock of cas and fences guards plain accesses',
    memory: new Uint32Array(2),
    body: `
      setp.gt.u32 %p0, %t, 2;
      @%p0 bra DONE;
      RETRY:
      atom.global.cas.b32 %r0, [%memory], 0, 1;
      setp.eq.u32 %p0, %r0, 0;
      @%p0 bra LOCKED;
      nanosleep.u32 20;
      bra RETRY;
      LOCKED:
      fence.acq_rel.gpu;
      ld.global.u32 %r0, [%memory+4];
      add.u32 %r0, %r0, 1;
      st.global.u32 [%memory+4], %r0;
      membar.gl;
      atom.global.exch.b32 _, [%memory], 0;
      DONE:`,
    check: (_, words) => expect([...words]).toEqual([0, 3 * BLOCKS]),
  },
]);

const FENCES = `
  membar.cta membar.gl membar.sys membar.proxy.alias fence.sc.cta fence.sc.cluster fence.sc.sys
  fence.gpu fence.acquire.gpu fence.release.sys fence.mbarrier_init.release.cluster
  fence.proxy.alias fence.proxy.async fence.proxy.async.global fence.proxy.async.shared::cta
  fence.acquire.sync_restrict::shared::cluster.cluster
  fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster`.match(/\S+/g);

testCases('fences', { sm: 90 }, [
  {
    name: 'every form keeps what was stored before it',
    memory: new Uint32Array(THREADS),
    body: `mad.wide.u32 %d0, %t, 4, %memory; ${FENCES.map(
      (fence) => `ld.u32 %r0, [%d0]; add.u32 %r0, %r0, 1; st.u32 [%d0], %r0; ${fence};`,
    ).join('\n')}`,
    check: (_, counts) => expect(new Set(counts)).toEqual(new Set([FENCES.length])),
  },
]);
