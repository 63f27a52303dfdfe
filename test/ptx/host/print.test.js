// vprintf reads packed arguments, and follows CUDA's formats.
import { describe, expect, test } from 'vitest';
import { runChild } from '../../support/child.js';
import { call, HEADER, MODES } from './modes.js';

// A record has a format, then strings, then arguments. The kernel gets a list of the arguments that
// are offsets into the record, and makes them pointers.
const [STRINGS, ARGUMENTS, RECORD_BYTES] = [128, 256, 512];

const PTX = `${HEADER}
  .visible .entry say(.param .u64 record, .param .u64 pointers, .param .u64 result) {
    .reg .pred %p;
    .reg .b32 %r;
    .reg .b64 %record, %list, %at, %value;
    ld.param.u64 %record, [record];
    ld.param.u64 %list, [pointers];
  next:
    ld.global.u32 %r, [%list];
    setp.eq.u32 %p, %r, 0;
    @%p bra ready;
    mad.wide.u32 %at, %r, 1, %record;
    ld.global.u64 %value, [%at];
    add.u64 %value, %value, %record;
    st.global.u64 [%at], %value;
    add.u64 %list, %list, 4;
    bra next;
  ready:
    add.u64 %at, %record, ${ARGUMENTS};
    ${call(
      'vprintf',
      [
        [64, '%record'],
        [64, '%at'],
      ],
      [32, '%r'],
    )}
    ld.param.u64 %at, [result];
    st.global.u32 [%at], %r;
    ret;
  }`;

/** A number is an int, a bigint has 64 bits, [number] is a double, and a string is its address. */
function pack(format, args) {
  const record = Buffer.alloc(RECORD_BYTES, 0xee);
  record.write(`${format}\n\0`);
  const pointers = [];
  let [string, at] = [STRINGS, ARGUMENTS];
  for (const value of args) {
    if (typeof value !== 'number') at = Math.ceil(at / 8) * 8;
    if (typeof value === 'number') at = record.writeInt32LE(value, at);
    else if (typeof value === 'bigint') at = record.writeBigInt64LE(value, at);
    else if (Array.isArray(value)) at = record.writeDoubleLE(value[0], at);
    else {
      pointers.push(at);
      at = record.writeBigInt64LE(BigInt(string), at);
      string += record.write(`${value}\0`, string);
    }
  }
  return { record: [...record], pointers: [...pointers, 0] };
}

const FORMATS = [
  ['plain 100%%', [], 'plain 100%'],
  ['%d %i %u %o %x %X', [-1, 7, -1, 8, 255, 255], '-1 7 4294967295 10 ff FF'],
  ['%d %lld %d %lu', [1, -(2n ** 40n), 2, -1n], '1 -1099511627776 2 18446744073709551615'],
  ['%zu %llx %hd %hhu', [2n ** 32n, 2n ** 36n, 65535, 257], '4294967296 1000000000 -1 1'],
  ['[%5d|%-5d|%05d|%+d|% d|%#x]', [1, 2, 3, 4, 5, 6], '[    1|2    |00003|+4| 5|0x6]'],
  ['%d %f %.2lf %e', [1, [0.5], [2.126], [1500]], '1 0.500000 2.13 1.500000e+03'],
  ['%g %G %a %f', [[1e-10], [1e-10], [1], [-Infinity]], '1e-10 1E-10 0x1p+0 -inf'],
  ['[%*d|%*d|%.*f]', [3, 1, -3, 2, 1, [0.75]], '[  1|2  |0.8]'],
  ['%c%s|%.2s|%6s|%-3s|', [65, 'béta', 'gamma', 'pi', 'x'], 'Abéta|ga|    pi|x  |'],
  ['%s %p', [0n, 0x1234n], '(null) 0x1234'],
  ['%.0s|%d', [0x2000n, 3], '|3'],
  ['a%nb %s %d', ['kept', 'next', 9], 'ab next 9'],
  ['%y %d', [4], '%y 4'],
  ['%999999999999d|', [1], ' '.repeat(16383)],
];

describe.each(MODES)('on %s', (_, env) => {
  /** Gives what each call printed, its result or its error, and the strings afterwards. */
  async function say(calls) {
    const { stdout, stderr, value } = await runChild(
      async ({ getDevice, registerModule, data }) => {
        const module = registerModule({ images: [Buffer.from(data.ptx)] });
        const kernel = module.kernel('say', { params: ['unsigned char*', 'int*', 'int*'] });
        const outcomes = [];
        for (const { record, pointers } of data.calls) {
          const args = [Uint8Array.from(record), Int32Array.from(pointers), new Int32Array(1)];
          const launch = getDevice('cpu').launch(kernel, { grid: 1, block: 1 }, ...args);
          const error = await launch.catch(({ message }) => message);
          outcomes.push({ error, result: args[2][0], record: [...args[0]] });
          console.log('~');
        }
        return outcomes;
      },
      { env, data: { ptx: PTX, calls } },
    );
    expect(stderr).toBe('');
    const printed = stdout.split(/\n?~\n/);
    return value.map((outcome, at) => ({ ...outcome, printed: printed[at] }));
  }

  test('each format prints as in C, writes nothing, and counts its arguments', async () => {
    const calls = FORMATS.map(([format, args]) => pack(format, args));
    const outcomes = await say(calls);
    expect(outcomes.map(({ printed }) => printed)).toEqual(FORMATS.map(([, , text]) => text));
    expect(outcomes.map(({ result }) => result)).toEqual(FORMATS.map(([, args]) => args.length));
    const textsOf = ({ record }) => record.slice(0, ARGUMENTS);
    expect(outcomes.map(textsOf)).toEqual(calls.map(textsOf));
  });

  test('a bad string is a fault that prints nothing, and the next call prints', async () => {
    const [bad, next] = await say([pack('lost %s', [0x2000n]), pack('%d', [1])]);
    expect(bad).toMatchObject({ printed: '', error: expect.stringContaining('address 0x2000') });
    expect(next.printed).toBe('1');
  });
});
