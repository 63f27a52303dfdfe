// mov, ld, st and the instructions on addresses.
import { expect } from 'vitest';
import {
  cell,
  eachThread,
  load,
  range,
  store,
  storePredicate,
  testCases,
  THREADS,
} from '../routines/support/cases.js';
import { FORMATS, pack, unpack } from '../routines/support/numbers.js';

const REGISTERS = { 16: '%h', 32: '%r', 64: '%d' };
const wide = eachThread((t) =>
  BigInt.asUintN(64, FORMATS.u64.edges[t % 8] ^ (BigInt(t >> 3) * 0x8081828384858687n)),
);
const bytes = Uint8Array.from({ length: 4096 }, (_, at) => [0, 0x7f, 0x80, 0xff, at][at % 5]);
const valueIn = (memory, at, size) => pack(Array.from(memory.subarray(at, at + size), BigInt), 8);

/** Each gives the row of a thread, and the PTX that puts it in `row`. */
const PATTERNS = {
  adjacent: [(t) => t, 'mov.u32 row, %t;'],
  strided: [(t) => 3 * t, 'mul.lo.u32 row, %t, 3;'],
  uniform: [() => 5, 'mov.u32 row, 5;'],
  reversed: [(t) => THREADS - 1 - t, `sub.u32 row, ${THREADS - 1}, %t;`],
  scattered: [(t) => (t * t) % 61, 'mul.lo.u32 row, %t, %t; rem.u32 row, row, 61;'],
};

/** Each leaves a row's address in `at`, or in `inShared`. */
const SPACES = {
  '.global': (size) => `mad.wide.u32 at, row, ${size}, %memory;`,
  '.shared': (size) => `mad.lo.u32 inShared, row, ${size}, %shared;`,
  '': (size) =>
    `mad.lo.u32 inShared, row, ${size}, %shared; cvt.u64.u32 wide, inShared; cvta.shared.u64 at, wide;`,
};

/** The translator knows a pattern only in a register that never holds another. */
const OWN_REGISTERS = '.reg .b32 row, inShared; .reg .b64 wide, at;';

// A type, the bits of its registers, and how many there are.
const FORMS = [
  ['u8', 16, 1],
  ['s8', 32, 1],
  ['s8', 64, 1],
  ['u16', 32, 1],
  ['s16', 16, 1],
  ['s16', 32, 1],
  ['u32', 32, 1],
  ['u32', 64, 1],
  ['s32', 64, 1],
  ['u64', 64, 1],
  ['s8', 32, 4],
  ['u16', 16, 2],
  ['u32', 32, 2],
  ['u32', 32, 4],
  ['u64', 64, 2],
];

/** Every third thread of the second warp sits the instruction out, and must be left alone. */
const isActive = (t) => t < 32 || t % 3 !== 1;
const GUARD = 'rem.u32 %r1, %t, 3; setp.lt.u32 %p0, %t, 32; setp.ne.or.u32 %p0, %r1, 1, %p0;';

function accessCases([type, bits, count], form) {
  const size = FORMATS[type].bits / 8;
  const registers = range(count, (at) => `${REGISTERS[bits]}${4 + at}`);
  const [vector, list] = count > 1 ? [`.v${count}`, `{${registers}}`] : ['', registers[0]];
  const inputs = range(count, (at) =>
    wide.map((_, t) => BigInt.asUintN(bits, wide[(t + at) % THREADS])),
  );
  return Object.entries(PATTERNS).flatMap(([pattern, [rowOf, row]], at) => {
    const [space, address] = Object.entries(SPACES)[(form + at) % 3];
    const common = { inputs, memory: bytes, inShared: space !== '.global' };
    const start = `${OWN_REGISTERS} ${load(0, ...registers)} ${GUARD} ${row} ${address(size * count)}`;
    const place = space === '.shared' ? '[inShared+32]' : '[at+32]';
    const offsetOf = (t, element) => 32 + (rowOf(t) * count + element) * size;
    const loaded = (t, element) =>
      BigInt.asUintN(bits, FORMATS[type].decode(valueIn(bytes, offsetOf(t, element), size)));
    return [
      {
        ...common,
        name: `ld${space}${vector}.${type} into ${bits} bits, ${pattern}`,
        outputs: count,
        body: `${start} @%p0 ld${space}${vector}.${type} ${list}, ${place}; ${store(count, ...registers)}`,
        check(slots) {
          const slotOf = (e) => eachThread((t) => (isActive(t) ? loaded(t, e) : inputs[e][t]));
          expect(slots).toEqual(range(count, slotOf));
        },
      },
      {
        ...common,
        name: `st${space}${vector}.${type} from ${bits} bits, ${pattern}`,
        body: `${start} @%p0 st${space}${vector}.${type} ${place}, ${list};`,
        check(_, memory) {
          // Where threads store to one place, any of them may win.
          const allowed = new Map();
          for (const t of range(THREADS).filter(isActive)) {
            for (const e of range(count)) {
              const others = allowed.get(offsetOf(t, e)) ?? [];
              allowed.set(offsetOf(t, e), [...others, BigInt.asUintN(8 * size, inputs[e][t])]);
            }
          }
          const isWrong = (at) =>
            !(allowed.get(at) ?? [valueIn(bytes, at, size)]).includes(valueIn(memory, at, size));
          expect(range(bytes.length / size, (i) => i * size).filter(isWrong)).toEqual([]);
        },
      },
    ];
  });
}

const options = { sm: 90, alsoInterpreted: true };
const accesses = FORMS.flatMap(accessCases);
// A kernel with more barriers than these would get no vector code.
for (let first = 0; first < accesses.length; first += 20) {
  testCases(
    `loads and stores from number ${first}`,
    { ...options, sm: 80 },
    accesses.slice(first, first + 20),
  );
}

function packingCase(whole, part) {
  const parts = range(whole / part, (at) => `${REGISTERS[part]}${4 + at}`);
  const joined = `${REGISTERS[whole]}1`;
  const values = wide.map((value) => BigInt.asUintN(whole, value));
  return {
    name: `mov.b${whole} splits into parts of ${part} bits, and joins them`,
    inputs: [values],
    outputs: parts.length + 1,
    body: `${load(0, joined)}
      mov.b${whole} {${parts}}, ${joined};
      mov.b${whole} ${joined}, {${parts.toReversed()}};
      ${store(1, joined, ...parts)}`,
    check([reversed, ...slots]) {
      const split = values.map((value) => unpack(value, part, parts.length));
      expect(eachThread((t) => slots.map((slot) => slot[t]))).toEqual(split);
      expect(reversed).toEqual(split.map((each) => pack(each.toReversed(), part)));
    },
  };
}

const WINDOWS = ['global', 'shared', 'local', 'const'];
const VARIABLES = { global: 'table', shared: 'window', local: 'own', const: 'fixed' };

testCases(
  'moves and addresses',
  {
    ...options,
    prologue: `
  .global .align 4 .u32 table[4] = {1, 2, 3};
  .const .align 8 .u64 fixed[2] = {0x8000000000000001, generic(table)+8};`,
  },
  [
    packingCase(32, 16),
    packingCase(64, 32),
    packingCase(64, 16),
    {
      name: 'b128 goes through a register whole, with its low half first',
      inputs: [wide.map((value, t) => (value << 64n) | wide[THREADS - 1 - t])],
      outputs: 1,
      body: `.reg .b128 %q; ld.global.v2.u64 {%d1, %d2}, ${cell(0)};
      mov.b128 %q, {%d1, %d2}; mov.b128 {%d3, %d4}, %q;
      st.global.v2.u64 ${cell(1)}, {%d4, %d3};`,
      check: ([swapped]) =>
        expect(swapped).toEqual(wide.map((value, t) => (wide[THREADS - 1 - t] << 64n) | value)),
    },
    ...WINDOWS.map((space) => ({
      name: `a generic address in ${space} memory is in no other, and converts back`,
      outputs: 5,
      body: `.local .align 4 .b8 own[8];
      mov.u64 %d1, ${VARIABLES[space]};
      cvta.${space}.u64 %d2, %d1;
      ${WINDOWS.map((each, at) => `isspacep.${each} %p1, %d2; ${storePredicate(at, '%p1')}`).join('\n')}
      cvta.to.${space}.u64 %d2, %d2;
      setp.eq.u64 %p1, %d1, %d2; ${storePredicate(4, '%p1')}`,
      check: (slots) =>
        expect(slots).toEqual(
          [...WINDOWS, space].map((each) => eachThread(() => BigInt(each === space))),
        ),
    })),
    {
      name: 'variables start with their values and addresses, and then zeros',
      outputs: 3,
      body: `ld.const.v2.u64 {%d1, %d2}, [fixed]; ld.u32 %r1, [%d2]; ld.global.u32 %r2, [table+12];
      ${store(0, '%d1', '%r1', '%r2')}`,
      check: (slots) =>
        expect(slots).toEqual(
          [0x8000000000000001n, 3n, 0n].map((value) => eachThread(() => value)),
        ),
    },
    ...[
      ['s32', 2n ** 31n],
      ['u32', 2n ** 32n],
    ].flatMap(([type, limit]) =>
      [1, 3].map((words) => ({
        name: `an index that overflows .${type} within a warp is widened lane by lane, ${words} words apart`,
        memory: Uint32Array.from(range(THREADS * words)),
        outputs: 2,
        // The lanes past the overflow have addresses far below the others', and only they load.
        body: `${OWN_REGISTERS}
      add.u32 row, %t, ${limit - 37n};
      mul.wide.${type} wide, row, ${4 * words};
      add.s64 at, wide, %memory;
      add.s64 at, at, ${BigInt(4 * words) * (2n ** 32n - limit)};
      mov.u32 %r2, 999;
      setp.ge.u32 %p0, %t, 37;
      @%p0 ld.global.u32 %r2, [at];
      @%p0 st.global.u32 [at], %t;
      st.global.b64 ${cell(0)}, wide; ${store(1, '%r2')}`,
        check([scaled, values], memory) {
          const widened = (t) => FORMATS[type].decode(BigInt.asUintN(32, limit - 37n + BigInt(t)));
          expect(scaled).toEqual(
            eachThread((t) => BigInt.asUintN(64, BigInt(4 * words) * widened(t))),
          );
          expect(values).toEqual(eachThread((t) => BigInt(t < 37 ? 999 : words * (t - 37))));
          const writerOf = (at) => at / words + 37;
          const wasWritten = (at) => at % words === 0 && writerOf(at) < THREADS;
          expect([...memory]).toEqual(
            range(THREADS * words, (at) => (wasWritten(at) ? writerOf(at) : at)),
          );
        },
      })),
    ),
  ],
);
