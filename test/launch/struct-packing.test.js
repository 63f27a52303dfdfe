import { registerModule } from 'gpu-offload';
import { expect, test } from 'vitest';
import { runChild } from '../support/child.js';
import { describeEachDevice } from '../support/devices.js';
import { expectError } from '../support/expectations.js';
import { SCALARS } from '../support/internals.js';

const source = `
  namespace geo { template <class T, int N> struct Point { T at[N]; }; }
  union Either { int i; float f; };
  typedef struct { char tag; geo::Point<short, 2> point; float2 v; long long big; Either either; } Item;
  struct Linked { int n; struct Inner { const float* rows[2]; } inner; };
  struct Unused { int n; };
  __global__ void use(Item* items, Linked linked) {}`;
const module = registerModule({ source, name: 'items.cu' });

const item = (changes) => ({
  tag: -1,
  point: { at: [2, -3] },
  v: { x: 0.5, y: 4 },
  big: -(2n ** 63n),
  either: Uint8Array.of(1, 2, 3, 4),
  ...changes,
});

describeEachDevice('device.struct', (device) => {
  test("gives the compiler's layout", async () => {
    expect({ ...(await device.struct(module, 'Item')) }).toEqual({
      name: 'Item',
      size: 32,
      alignment: 8,
      fields: [
        { name: 'tag', type: 'char', offset: 0, size: 1 },
        { name: 'point', type: 'geo::Point<short, 2>', offset: 2, size: 4 },
        { name: 'v', type: 'float2', offset: 8, size: 8 },
        { name: 'big', type: 'long long', offset: 16, size: 8 },
        { name: 'either', type: 'Either', offset: 24, size: 4 },
      ],
    });
    expect((await device.struct(module, 'geo::Point< short,2 >')).size).toBe(4);
  });

  test('packs every form of a value alike, and unpacks from any offset', async () => {
    const Item = await device.struct(module, 'Item');
    const forms = [item(), item({ v: [0.5, 4] }), item({ point: { at: Int16Array.of(2, -3) } })];
    const bytes = Buffer.concat([Buffer.of(0), Item.pack(forms)]).subarray(1);
    expect(Item.unpack(bytes)).toEqual(forms.map(() => item()));
    expect([Item.pack([]).length, Item.unpack(new Uint8Array(0))]).toEqual([0, []]);
  });

  test.each([
    [/values\[1\]\.at\[1\] must be a whole number/, { at: [1, 40_000] }],
    [/values\[1\]\.at must be an array of 2/, { at: [1, 2, 3] }],
    [/values\[1\]\.ta is not a field/, { ta: [1, 2] }],
    [/values\[1\]\.more is not a field/, { at: [1, 2], more: 1 }],
    [/values\[1\]\.at is missing/, {}],
    [/values\[1\] must be an object.*null/, null],
  ])('pack refuses with %s', async (pattern, value) => {
    const Point = await device.struct(module, 'geo::Point<short, 2>');
    await expectError(() => Point.pack([{ at: [1, 2] }, value]), 'ERR_INVALID_ARGUMENT', pattern);
  });

  test("refuses an unknown field beside a class's getter, as a launch does", async () => {
    const Point = await device.struct(module, 'geo::Point<short, 2>');
    class Place {
      typo = [1, 2];
      get at() {
        return [0, 0];
      }
    }
    await expectError(
      () => Point.pack([new Place()]),
      'ERR_INVALID_ARGUMENT',
      /typo is not a field/,
    );
  });

  test('packs a short typed array without looking up its address, and keeps its bits', async () => {
    const Item = await device.struct(module, 'Item');
    const [at, v] = [Int16Array.of(2, -3), Float32Array.of(0.5, 4)];
    const Point = await device.struct(module, 'geo::Point<short, 2>');
    // Only a view that is taken as bytes is refused for a buffer that could shrink.
    const resizable = new Int16Array(new ArrayBuffer(4, { maxByteLength: 8 }));
    expect([...Point.pack([{ at: resizable }])]).toEqual([0, 0, 0, 0]);
    expect(Item.pack([item({ point: { at }, v })])).toEqual(Item.pack([item()]));
    const bits = Uint32Array.of(0x7f800001, 0x80000000);
    const packed = Item.pack([item({ v: new Float32Array(bits.buffer) })]);
    expect(new Uint32Array(packed.buffer, 8, 2)).toEqual(bits);
    for (const wrong of [new Int16Array(1), new Int16Array(3), new Uint16Array(2)]) {
      await expectError(() => Point.pack([{ at: wrong }]), 'ERR_INVALID_ARGUMENT', /\.at must/);
    }
  });

  test('refuses what it cannot do', async () => {
    const [Item, Linked] = [
      await device.struct(module, 'Item'),
      await device.struct(module, 'Linked'),
    ];
    for (const [call, pattern] of [
      [() => Item.pack(item()), /must be an array/],
      [() => Item.pack(Array(2 ** 31)), /more than 4 GiB/],
      [() => Item.unpack(new Uint8Array(33)), /33 bytes.*32 each/],
      [() => Item.unpack([]), /typed array/],
      [() => Linked.pack([]), /Linked\.inner\.rows is a pointer/],
      [() => Linked.unpack(new Uint8Array(24)), /is a pointer/],
      [() => device.struct(module, 'Either'), /Either.*union/],
      [() => device.struct(module, 3), /name must be a string/],
      [() => device.struct({}, 'Item'), /module/i],
    ]) {
      await expectError(call, 'ERR_INVALID_ARGUMENT', pattern);
    }
    await expectError(
      () => device.struct(module, 'Unused'),
      'ERR_SYMBOL_NOT_FOUND',
      /items\.cu.*Item/,
    );
  });
});

test.each([
  ['float16', 0x7c00, 65504],
  ['bfloat16', 0x7f80, (2 - 2 ** -7) * 2 ** 127],
])('every %s is read as the number that writes it', (scalar, infinity, largest) => {
  const { read, write } = SCALARS[scalar];
  const data = new DataView(new ArrayBuffer(2));
  const valueOf = (bits) => (data.setUint16(0, bits, true), read(data, 0));
  const changes = (bits) => {
    const value = valueOf(bits);
    if ((bits & 0x7fff) > infinity) return !Number.isNaN(value);
    return !write(data, 0, value) || data.getUint16(0, true) !== bits;
  };
  expect([...Array(2 ** 16).keys()].filter(changes)).toEqual([]);
  expect([infinity - 1, infinity].map(valueOf)).toEqual([largest, Infinity]);
});

test('pack works where code cannot be generated', async () => {
  const { value, stderr } = await runChild(
    async ({ getDevice, registerModule, data: source }) => {
      const module = registerModule({ source, name: 'items.cu' });
      const Point = await getDevice('cpu').struct(module, 'geo::Point<short, 2>');
      return [...Point.pack([{ at: [1, 2] }])];
    },
    { data: source, env: { NODE_OPTIONS: '--disallow-code-generation-from-strings' } },
  );
  expect(value, stderr).toEqual([1, 0, 2, 0]);
});
