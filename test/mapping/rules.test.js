import { afterEach, expect, test } from 'vitest';
import { alloc, from, release, to, tofrom } from 'gpu-offload';
import { describeEachDevice } from '../support/devices.js';
import { expectError, recordOperations, watchStats } from '../support/expectations.js';
import { ONE_THREAD, registerKernels } from '../support/kernels.js';

const { add, assign, addressOf } = registerKernels();
const ints = (...values) => Int32Array.from(values);

describeEachDevice('mapping', (device) => {
  const onDevice = async (view) => [...(await device.mapped(view).read())];
  const counts = () => device.mappings().map((m) => [m.dynamicCount, m.holdCount]);
  afterEach(() => expect(device.stats()).toMatchObject({ mappings: 0, liveBytes: 0 }));

  test.each([
    ['to', to, [1, 2], [1, 2]],
    ['from', from, [0, 0], [10, 10]],
    ['tofrom', tofrom, [1, 2], [11, 12]],
    ['alloc', alloc, [0, 0], [1, 2]],
  ])('%s copies what it should on the first and last reference', async (_, clause, first, last) => {
    const x = ints(1, 2);
    await device.region([clause(x)], async () => {
      expect(await onDevice(x)).toEqual(first);
      await device.launch(add, 2, 2, 10, x);
    });
    expect([...x]).toEqual(last);
  });

  test('present data is only counted', async () => {
    const x = ints(1);
    await device.enterData(to(x));
    const growth = watchStats(device);
    x[0] = 5;
    await device.enterData(to(x));
    await device.region([tofrom(x)], () => expect(counts()).toEqual([[2, 1]]));
    await device.launch(add, 1, 1, 1, x);
    await device.exitData(from(x));
    expect(growth()).toMatchObject({ uploads: 0, downloads: 0, launches: 1 });
    expect(x[0]).toBe(5);
    await device.exitData(from(x));
    expect(x[0]).toBe(2);
  });

  test('always copies although the mapping goes on', async () => {
    const x = ints(1);
    await device.region([alloc(x)], async () => {
      await device.launch(add, 1, 1, 1, tofrom(x, { always: true }));
      expect(x[0]).toBe(2);
      x[0] = 7;
      await device.enterData(to(x, { always: true }));
      x[0] = 0;
      await device.exitData(from(x, { always: true }));
      expect(x[0]).toBe(7);
    });
  });

  test('present refuses absent data, judged before the call', async () => {
    const x = ints(1);
    const needed = { present: true, name: 'weights' };
    await expectError(
      () => device.enterData(to(x), alloc(x, needed)),
      'ERR_NOT_PRESENT',
      /"weights"/,
    );
    await expectError(() => device.exitData(release(x, needed)), 'ERR_NOT_PRESENT');
    await expectError(() => device.update(from(x, needed)), 'ERR_NOT_PRESENT');
    await expectError(() => device.launch(add, 1, 1, 1, to(x, needed)), 'ERR_NOT_PRESENT');
    await expectError(() => device.mapped(x), 'ERR_NOT_PRESENT', /enterData/);
  });

  test('exit and update of absent data do nothing', async () => {
    const growth = watchStats(device);
    await device.exitData(from(ints(1)));
    await device.update(to(ints(1)), from(ints(1)));
    expect(growth()).toMatchObject({ uploads: 0, downloads: 0 });
  });

  test("only the clause's own bytes come back when the whole mapping ends", async () => {
    const x = ints(1, 2, 3, 4);
    await device.enterData(to(x));
    await device.launch(add, 4, 4, 10, x);
    await device.exitData(from(x.subarray(1, 3)));
    expect([...x]).toEqual([1, 12, 13, 4]);
  });

  test('delete drops dynamic references but no hold, and a surplus release stops at zero', async () => {
    const x = ints(1);
    await device.region([tofrom(x)], async () => {
      await device.enterData(to(x));
      await device.enterData(to(x));
      await device.exitData(release(x, { delete: true }));
      await device.exitData(release(x));
      expect(counts()).toEqual([[0, 1]]);
      await device.enterData(to(x));
      expect(counts()).toEqual([[1, 1]]);
      await device.exitData(release(x));
    });
  });

  test('a partial overlap names both ranges and changes nothing', async () => {
    const x = new Int32Array(8);
    const other = ints(1);
    await device.region([to(x.subarray(2, 6), { name: 'middle' })], async () => {
      for (const view of [x.subarray(0, 3), x.subarray(5), x]) {
        const call = () => device.enterData(to(other), to(view, { name: 'new' }));
        await expectError(
          call,
          'ERR_PARTIAL_OVERLAP',
          /"new" \(\d+ bytes at 0x.*"middle" \(16 bytes/,
        );
        expect(device.isPresent(view)).toBe(false);
      }
      expect(counts()).toEqual([[0, 1]]);
    });
  });

  test('neighbours are separate mappings', async () => {
    const x = new Int32Array(8);
    await device.region([to(x.subarray(0, 4)), to(x.subarray(4))], () => {
      expect(device.mappings().map((m) => m.byteLength)).toEqual([16, 16]);
      expect(device.isPresent(x.subarray(3, 5))).toBe(false);
    });
  });

  test('an empty view maps nothing and is a null pointer', async () => {
    const address = BigUint64Array.of(1n);
    await device.region([to(new Int32Array(0))], () => expect(counts()).toEqual([]));
    await device.launch(addressOf, ONE_THREAD, ints(1, 2).subarray(1, 1), address);
    expect(address[0]).toBe(0n);
  });

  test('overlapping clauses merge in any order, and their union is copied once', async () => {
    const x = ints(1, 2, 3, 4, 5, 6);
    const clauses = [to(x.subarray(0, 2)), to(x.subarray(1, 3)), alloc(x.subarray(2))];
    for (const order of ['012', '021', '102', '120', '201', '210']) {
      const growth = watchStats(device);
      await device.region(
        [...order].map((i) => clauses[i]),
        async () => {
          expect(counts()).toEqual([[0, 1]]);
          expect(growth()).toMatchObject({ uploads: 1, uploadedBytes: 12 });
          expect(await onDevice(x)).toEqual([1, 2, 3, 0, 0, 0]);
        },
      );
    }
  });

  test('two clauses on one array, in either order: one upload, one download, one free', async () => {
    const x = ints(1);
    const inOrder = (list, isReversed) => (isReversed ? list.toReversed() : list);
    const operations = recordOperations();
    for (const order of [0, 1, 2, 3]) {
      await device.enterData(...inOrder([alloc(x), to(x)], order & 1));
      await device.launch(add, 1, 1, 1, x);
      await device.exitData(...inOrder([release(x, { delete: true }), from(x)], order & 2));
      const kinds = operations.splice(0).map(({ kind }) => kind);
      expect(kinds.filter((kind) => /^(upload|download|free)$/.test(kind))).toEqual([
        'upload',
        'download',
        'free',
      ]);
    }
    expect(x[0]).toBe(5);
  });

  test('one array as both input and output is one mapping', async () => {
    const x = ints(1, 2);
    const growth = watchStats(device);
    await device.launch(assign, 1, 1, x, x.subarray(1));
    expect([...x]).toEqual([1, 1]);
    expect(growth()).toMatchObject({ uploads: 1, uploadedBytes: 8, downloadedBytes: 4 });
  });

  test('a mapping is aligned as its offset is', async () => {
    const bytes = new Uint8Array(1024);
    for (const offset of [0, 1, 16, 256, 264]) {
      const view = bytes.subarray(offset);
      await device.region([to(view)], () => {
        expect(device.mapped(view).address % 256n).toBe(BigInt(offset % 256));
      });
    }
  });

  test('a reused block is zeroed, unless the clause says otherwise', async () => {
    const x = ints(7, 7);
    await device.region([to(x)], () => {});
    const operations = recordOperations();
    await device.region([alloc(x, { zero: false })], () => {});
    expect(operations.map(({ kind }) => kind)).not.toContain('fill');
    await device.region([from(x)], () => {});
    expect([...x]).toEqual([0, 0]);
  });

  test('a region returns its result, and copies nothing back if its body throws', async () => {
    const x = ints(1);
    const mistake = new Error('mistake');
    expect(await device.region([], async () => 42)).toBe(42);
    const body = () => {
      device.queue.launch(add, 1, 1, 1, x);
      throw mistake;
    };
    await expect(device.region([tofrom(x, { always: true })], body)).rejects.toBe(mistake);
    expect(x[0]).toBe(1);
  });

  test('an un-awaited release, a host write, then to: the device has the new bytes', async () => {
    const x = ints(1);
    await device.enterData(to(x));
    device.queue.exitData(release(x));
    x[0] = 2;
    await device.region([to(x)], async () => expect(await onDevice(x)).toEqual([2]));
  });

  test('a strided update moves its runs and no others', async () => {
    const x = ints(0, 1, 2, 3, 4, 5, 6);
    const strided = { runs: 3, length: 1, step: 2 };
    await device.region([alloc(x)], async () => {
      await device.update(to(x.subarray(1), { strided }));
      expect(await onDevice(x)).toEqual([0, 1, 0, 3, 0, 5, 0]);
      await device.fill(device.mapped(x), 9);
      await device.update(from(x, { strided: { runs: 2, length: 2, step: 5 } }));
      expect([...x]).toEqual([9, 9, 2, 3, 4, 9, 9]);
    });
  });

  test('mappings() describes each mapping', async () => {
    const x = ints(1, 2, 3);
    const name = 'a long name, with ünïcödé and 🙂';
    await device.region([to(x, { name })], () => {
      expect(device.mappings()).toEqual([
        {
          name,
          hostAddress: expect.any(BigInt),
          deviceAddress: device.mapped(x).address,
          byteLength: 12,
          dynamicCount: 0,
          holdCount: 1,
          permanent: false,
        },
      ]);
    });
  });

  test('a handle from mapped() goes stale with its mapping', async () => {
    const x = ints(1);
    const handle = await device.region([to(x)], () => device.mapped(x));
    await device.region([to(x)], async () => {
      await expectError(() => handle.read(), 'ERR_STALE_HANDLE', /mapping has ended/);
      await expectError(() => device.fill(handle, 0), 'ERR_STALE_HANDLE');
      await expectError(() => device.launch(add, 1, 1, 1, handle), 'ERR_STALE_HANDLE');
    });
  });

  test('a call takes 4,096 clauses, and refuses one more', async () => {
    const x = Int32Array.from({ length: 4097 }, (_, i) => i);
    const clauses = Array.from(x, (_, i) => tofrom(x.subarray(4096 - i, 4097 - i)));
    await expectError(
      () => device.region(clauses, () => {}),
      'ERR_INVALID_ARGUMENT',
      /4096 clauses/,
    );
    await device.region(clauses.slice(1), () => expect(device.stats().mappings).toBe(4096));
    expect(x.every((value, i) => value === i)).toBe(true);
  });
});
