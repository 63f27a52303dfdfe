// A call with one plain clause takes a short path, which must do just what the general one does.
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { from, release, to } from 'gpu-offload';
import { describeEachDevice, needManagedMemory } from '../support/devices.js';
import { detach, expectError, watchStats } from '../support/expectations.js';
import { createGate, quiesce } from '../support/gates.js';
import { runtimeOf } from '../support/internals.js';
import { ONE_THREAD, registerKernels, sharedInts } from '../support/kernels.js';

const kernels = registerKernels();
const CLAUSES = { to, from, release };
const LENGTH = 8;

const steps = fc.array(
  fc.record({
    type: fc.constantFrom('to', 'to', 'from', 'from', 'release'),
    buffer: fc.nat(2),
    part: fc.constantFrom([0, LENGTH], [0, LENGTH], [0, 4], [2, 6], [4, LENGTH], [3, 3]),
  }),
  { maxLength: 30, size: 'max' },
);

function spyOn(object, method) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

describeEachDevice('a call with one plain clause', (device) => {
  const { queue } = device;
  const { mapper, transactions } = runtimeOf(device);
  const warmPool = () => device.free(device.allocate(Int32Array, LENGTH));

  test('makes no plan, whether its view is absent or present', async () => {
    const x = Int32Array.of(1, 2);
    warmPool();
    const [resolve, growth] = [spyOn(mapper.table, 'resolve'), watchStats(device)];
    queue.enterData(to(x));
    queue.enterData(to(x.subarray(1)));
    queue.exitData(release(x));
    await device.exitData(from(x));
    expect(resolve).not.toHaveBeenCalled();
    expect(growth()).toMatchObject({ mappings: 0, liveBytes: 0, uploads: 1, downloads: 1 });
  });

  test('gives the commands, counts, errors and bytes of a call with a plan', async () => {
    const buffers = [new Int32Array(LENGTH), sharedInts(LENGTH), new Int32Array(LENGTH)];
    const array = device.allocate(Int32Array, LENGTH);
    const transfer = spyOn(transactions.writer, 'transfer');

    function take({ type, buffer, part }, others) {
      const view = buffers[buffer].subarray(...part);
      transfer.mockClear();
      try {
        queue[type === 'to' ? 'enterData' : 'exitData'](CLAUSES[type](view), ...others(type));
      } catch ({ message }) {
        return message;
      }
      const commands = transfer.mock.calls.map(([head, , spec]) => [
        head,
        spec.host,
        spec.bytes,
        spec.rows,
        spec.device % 256,
      ]);
      if (type === 'to' && view.length > 0) queue.fill(device.mapped(view), part[0] + 1);
      const mappings = device.mappings().map((each) => ({ ...each, deviceAddress: undefined }));
      return { commands, mappings };
    }

    async function run(program, others) {
      buffers.forEach((view) => view.fill(-1));
      device.associate(buffers[2], array);
      const outcomes = program.map((step) => take(step, others));
      device.disassociate(buffers[2]);
      for (const view of buffers) {
        for (let i = 0; i < LENGTH; i++)
          queue.exitData(release(view.subarray(i, i + 1), { delete: true }));
      }
      await queue.wait();
      return { outcomes, bytes: buffers.map((view) => [...view]) };
    }

    // A second clause, though empty, makes the call take the general path.
    const emptyClause = (type) => [CLAUSES[type](new Int32Array(0))];
    const property = fc.asyncProperty(steps, async (program) => {
      const expected = await run(program, emptyClause);
      expect(await run(program, () => [])).toEqual(expected);
    });
    await fc.assert(property, { seed: 20261231, numRuns: 60 });
    device.free(array);
  });

  test('keeps its name', async () => {
    const x = new Int32Array(1);
    warmPool();
    await device.enterData(to(x, { name: 'named' }));
    expect(device.mappings()).toMatchObject([{ name: 'named' }]);
    await device.exitData(release(x));
  });

  test('maps no managed array', async ({ skip }) => {
    needManagedMemory(device, skip);
    const managed = device.allocateManaged(Int32Array, 1);
    warmPool();
    await device.enterData(to(managed));
    expect(device.mappings()).toEqual([]);
    device.free(managed);
  });

  test('uploads no detached buffer', async () => {
    const x = new Int32Array(LENGTH);
    const clause = to(x);
    warmPool();
    detach(x);
    await expectError(() => queue.enterData(clause), 'ERR_DETACHED');
    expect(device.mappings()).toEqual([]);
  });

  test("never revives the view's last mapping", async () => {
    const x = Int32Array.of(1);
    warmPool();
    queue.enterData(to(x));
    const before = device.mapped(x);
    await device.exitData(release(x));
    x[0] = 2;
    queue.enterData(to(x));
    await expectError(() => before.read(), 'ERR_STALE_HANDLE');
    expect(await device.mapped(x).at(0)).toBe(2);
    await device.exitData(release(x));
  });

  test.for([0, 1])(
    "waits for another queue's kernel, with %i of its own queue's before that",
    async (own) => {
      const x = Int32Array.of(0);
      const other = device.createQueue();
      onTestFinished(() => other.close());
      const gates = [createGate(device), createGate(device)];
      await device.enterData(to(x));
      queue.launch(kernels.gate, ONE_THREAD, gates[0].address);
      if (own) queue.launch(kernels.add, 1, 1, 1, x);
      other.launch(kernels.gate, ONE_THREAD, gates[1].address);
      other.launch(kernels.add, 1, 1, 1, x);
      queue.exitData(from(x));
      gates[0].open();
      await quiesce();
      gates[1].open();
      await queue.wait();
      expect(x[0]).toBe(own + 1);
    },
  );

  test("waits for another queue's download of its bytes", async () => {
    const x = Int32Array.of(1);
    const other = device.createQueue();
    onTestFinished(() => other.close());
    const gate = createGate(device);
    const arrays = [1, 2].map(() => device.allocate(Int32Array, 1));
    arrays.forEach((array) => device.free(array));
    other.enterData(to(x));
    other.launch(kernels.gate, ONE_THREAD, gate.address);
    other.launch(kernels.add, 1, 1, 1, x);
    other.exitData(from(x));
    queue.enterData(to(x));
    await quiesce();
    gate.open();
    expect(await device.mapped(x).at(0)).toBe(2);
    await device.exitData(release(x));
  });
});
