// Each check takes all its memory and queues first, since a driver may make an allocation wait for
// the kernel that is held.
import { setTimeout as pause } from 'node:timers/promises';
import type { Section } from '../check.js';
import { codeOf, expect, expectSame, scramble } from '../expect.js';
import type { Fixture } from '../fixture.js';
import type { Facts } from '../protocol.js';

const N = 1000;
/** This is long enough for work to finish if it wrongly skips its wait. */
const HELD_MS = 50;

async function order(fixture: Fixture): Promise<void> {
  const rounds = 100;
  const add = await fixture.kernel('add');
  const [first, second] = [await fixture.queue(), await fixture.queue()];
  const array = fixture.array(Int32Array, N);
  const host = scramble(fixture.pinned(Int32Array, N));
  const expected = host.map((value) => value + rounds);
  for (let i = 0; i < rounds; i++) {
    first.copy(array, host);
    first.launch(add, N, N, 1, array);
    second.after(first.record());
    second.copy(host, array);
    first.after(second.record());
  }
  await Promise.all([first.wait(), second.wait()]);
  expectSame(`The result of ${rounds} rounds`, host, expected);
}

/**
 * Checks the gate itself. If this fails, so will every check that uses a gate, whatever it reports.
 */
async function holding(fixture: Fixture): Promise<void> {
  const { queue } = fixture.device;
  const gate = await fixture.gate();
  gate.launchOn(queue);
  await gate.started();
  await pause(HELD_MS);
  gate.release();
  await queue.wait();
  expect(gate.sawRelease, "The kernel ended without seeing the host's write.");
}

async function waitsForEvent(fixture: Fixture): Promise<void> {
  const [first, second] = [await fixture.queue(), await fixture.queue()];
  const [array, host] = [fixture.array(Int32Array, N), fixture.pinned(Int32Array, N)];
  const gate = await fixture.gate();
  await fixture.device.fill(array, 1);
  gate.launchOn(first);
  first.fill(array, 2);
  second.after(first.record());
  second.copy(host, array);
  const copied = second.record();
  await gate.started();
  await pause(HELD_MS);
  expect(!copied.done, 'A queue went on before the event that it waits for.');
  gate.release();
  await copied.wait();
  expectSame('The download', host, new Int32Array(N).fill(2));
}

async function overlap(fixture: Fixture): Promise<void> {
  const [first, second] = [await fixture.queue(), await fixture.queue()];
  const array = fixture.array(Int32Array, N);
  const [up, down] = [scramble(fixture.pinned(Int32Array, N)), fixture.pinned(Int32Array, N)];
  const gate = await fixture.gate();
  await fixture.device.fill(array, 1);
  gate.launchOn(first);
  await gate.started();
  second.copy(array, up);
  second.copy(down, array);
  await second.wait();
  expect(!gate.finished, "The copies waited for another queue's kernel.");
  expectSame('The download', down, up);
}

async function earlyCompletion(fixture: Fixture): Promise<void> {
  const { device } = fixture;
  const [array, host] = [fixture.array(Int32Array, N), fixture.pinned(Int32Array, N)];
  await device.fill(array, 1);
  const uploads = {
    event(): Promise<void> {
      device.queue.copy(array, host);
      return device.queue.record().wait();
    },
    promise: (): Promise<void> => device.copy(array, host),
  };
  for (const [what, upload] of Object.entries(uploads)) {
    const [before, behind] = [await fixture.gate(), await fixture.gate()];
    // The first kernel keeps the upload back until the second is queued.
    before.launchOn(device.queue);
    const uploaded = upload();
    behind.launchOn(device.queue);
    before.release();
    await Promise.all([uploaded, behind.started()]);
    expect(!behind.finished, `An upload's ${what} waited for the kernel behind it.`);
    behind.release();
    await device.queue.wait();
  }
}

async function elapsed(fixture: Fixture): Promise<Facts> {
  const queue = await fixture.queue();
  const gate = await fixture.gate();
  const queued = performance.now();
  const start = queue.record();
  gate.launchOn(queue);
  const end = queue.record();
  await gate.started();
  const started = performance.now();
  await pause(HELD_MS);
  const least = performance.now() - started;
  gate.release();
  await end.wait();
  const most = performance.now() - queued;
  const time = end.elapsedSince(start);
  const bounds = `${least.toFixed(2)} to ${most.toFixed(2)}`;
  // The device's clock is not the host's, so the two may differ a little.
  expect(
    time > 0.95 * least && time < 1.05 * most,
    `elapsedSince gave ${time} ms for a kernel that took ${bounds} ms.`,
  );
  return { 'by the device (ms)': Number(time.toFixed(2)), 'by the host (ms)': bounds };
}

/** Each command needs the one before it, and the fills are of every width that a driver has. */
async function replays(fixture: Fixture): Promise<void> {
  const { device } = fixture;
  const add = await fixture.kernel('add');
  const [total, copy] = [fixture.array(Int32Array, N), fixture.array(Int32Array, N)];
  const graph = await device.capture((commands) => {
    commands.launch(add, N, N, 1, total);
    commands.copy(copy, total);
    commands.fill(copy.subarray(1, 4), -2);
    commands.fill(copy.subarray(2, 4).view(Int16Array), -3);
    commands.fill(copy.subarray(3, 4).view(Int8Array), -4);
    commands.launch(add, N, N, 10, copy);
  });
  const replayed = Promise.all([device.replay(graph), device.replay(graph)]);
  graph.close();
  await replayed;
  const expected = new Int32Array(N).fill(12);
  expected.set([0xfffffffe + 10, 0xfffdfffd + 10, 0xfcfcfcfc + 10], 1);
  expectSame('The result of two replays', await copy.read(), expected);
}

async function abort(fixture: Fixture): Promise<void> {
  const controller = new AbortController();
  const queue = await fixture.queue({ signal: controller.signal });
  const [early, late] = [fixture.array(Int32Array, N), fixture.array(Int32Array, N)];
  const gate = await fixture.gate();
  for (const array of [early, late]) await fixture.device.fill(array, 1);
  gate.launchOn(queue);
  // A GPU may have accepted the first of these, but not the second.
  queue.fill(early, 2);
  queue.fill(late, 2);
  const waited = codeOf(queue.wait());
  await gate.started();
  controller.abort();
  gate.release();
  const [wait, read] = [await waited, await codeOf(late.read())];
  expect(wait === 'ABORT_ERR', `The wait for an aborted queue gave ${wait}.`);
  expect(read === 'ABORT_ERR', `Reading what a skipped fill was to write gave ${read}.`);
  await fixture.device.fill(late, 3);
  expectSame("Another queue's fill", await late.read(), new Int32Array(N).fill(3));
}

export const QUEUES: Section = {
  title: 'Queues and events',
  checks: [
    { name: 'two queues take turns by events', run: order },
    { name: 'a running kernel and the host share pinned memory', run: holding },
    { name: 'a queue waits for an event behind a running kernel', run: waitsForEvent },
    { name: "copies overlap another queue's kernel", run: overlap },
    { name: 'an upload is done while a later kernel runs', run: earlyCompletion },
    { name: 'elapsedSince times a kernel', run: elapsed },
    { name: 'a captured graph replays', run: replays },
    { name: 'an aborted queue skips its later commands', run: abort },
  ],
};
