// Races threads through a random program, and replays it on the model in the order of their locks.
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Worker } from 'node:worker_threads';
import { openShared, release } from 'gpu-offload';
import { gc } from '../../support/gc.js';
import {
  addon,
  HeapHeader,
  heapWords,
  isPending,
  nextRing,
  runtimeOf,
  tailOf,
} from '../../support/internals.js';
import { sharedInts } from '../../support/kernels.js';
import { TALLY_ELEMENTS } from './aborts.js';
import { Model } from './model.js';
import { BUFFERS, ELEMENTS, lastStepsOf, stepsOf } from './program.js';

const THREADS = 4;
/** One program in so many ends with a thread's termination. A new worker is slow to start. */
const TERMINATES_EVERY = 8;
const SHRINK_MS = 15_000;
/** V8 would otherwise grow it over millions of steps, and hide a leak behind that. */
const resourceLimits = { maxYoungGenerationSizeMb: 12 };

/** The elements of a shared array, or the code of the refusal to open it. */
async function contentsOf(shared) {
  let array;
  try {
    array = openShared(shared);
    return [...(await array.read())];
  } catch (error) {
    return error.code;
  } finally {
    array?.[Symbol.dispose]();
  }
}

async function allQueuesDone(device) {
  for (let ring = runtimeOf(device).state.firstRing; ring !== 0; ring = nextRing(ring)) {
    while (isPending(ring, tailOf(ring))) await nextTurn();
  }
}

export class ModelRunner {
  #device;
  #buffers = Array.from({ length: BUFFERS }, () => sharedInts(ELEMENTS));
  #tally = sharedInts(TALLY_ELEMENTS);
  #counters = sharedInts(2);
  #workers;

  constructor(device) {
    this.#device = device;
    this.#workers = Array.from({ length: THREADS }, (_, thread) => this.#start(thread));
  }

  /** Throws on a difference, with the seed and the shortest program found that shows one. */
  async check(seed, threads, length) {
    const parts = Array.from({ length: threads }, (_, thread) => stepsOf(seed, thread, length));
    const lastSteps = seed % TERMINATES_EVERY === 1 ? lastStepsOf(seed, seed % threads) : undefined;
    const found = await this.#compare(parts, () => ({ seed, length }), lastSteps);
    if (found.difference === undefined) return;
    const { steps, difference } = await this.#shrink(found);
    const listing = steps.map((step) => JSON.stringify(step)).join('\n');
    throw new Error(
      `Seed ${seed} (${threads} threads, ${length} steps each): ${difference}\n${listing}`,
    );
  }

  /** The process's RSS without the garbage of these threads. */
  async settledRss() {
    await this.#ask(THREADS, () => ({ collects: true }));
    gc();
    return process.memoryUsage.rss();
  }

  close() {
    return Promise.all(this.#workers.map((worker) => worker.terminate()));
  }

  #start(thread) {
    const shared = { buffers: this.#buffers, tally: this.#tally, counters: this.#counters };
    const workerData = { deviceId: this.#device.id, thread, ...shared };
    return new Worker(new URL('./worker.js', import.meta.url), { workerData, resourceLimits });
  }

  /** Terminates the steps' thread while they are all still queued, and returns their results. */
  async #terminateAfter(lastSteps) {
    const [{ thread }] = lastSteps;
    const [worker, gate] = [this.#workers[thread], this.#device.allocatePinned(Int32Array, 1)];
    worker.postMessage({ lastSteps, gate: BigInt(addon.addressOf(gate)) });
    const [results] = await once(worker, 'message');
    const deaths = heapWords()[HeapHeader.ThreadDeaths];
    const terminated = worker.terminate();
    while (heapWords()[HeapHeader.ThreadDeaths] === deaths) await nextTurn();
    Atomics.store(gate, 0, 1);
    await terminated;
    await allQueuesDone(this.#device);
    this.#device.free(gate);
    this.#workers[thread] = this.#start(thread);
    return results;
  }

  #ask(count, messageFor) {
    const answers = this.#workers.slice(0, count).map(async (worker, thread) => {
      worker.postMessage(messageFor(thread));
      return (await once(worker, 'message'))[0];
    });
    return Promise.all(answers);
  }

  async #compare(parts, messageFor, lastSteps) {
    const ids = this.#workers.map(({ threadId }) => threadId);
    const model = new Model([...ids.keys()].sort((a, b) => ids[a] - ids[b]));
    this.#counters.fill(0);
    this.#buffers.forEach((buffer, index) => buffer.set(model.host[index]));
    const shares = Object.assign([], ...(await this.#ask(THREADS, () => ({ sharesOwn: true }))));
    const results = await this.#ask(parts.length, (thread) => ({ ...messageFor(thread), shares }));
    const victim = lastSteps?.[0].thread;
    if (lastSteps) results[victim].push(...(await this.#terminateAfter(lastSteps)));
    this.#device.queue.exitData(release(this.#tally, { delete: true }));
    const issued = parts
      .map((steps, thread) => (thread === victim ? [...steps, ...lastSteps] : steps))
      .flatMap((steps, thread) =>
        steps.map((step, i) => ({
          step,
          ticket: results[thread][2 * i],
          outcome: results[thread][2 * i + 1],
        })),
      )
      .sort((a, b) => a.ticket - b.ticket);

    let difference;
    for (const [index, { step, ticket, outcome }] of issued.entries()) {
      // These took no lock, and so come first. There they would act on the arrays as they start.
      const didNothing = ticket === 0 && ['shutdown', 'free', 'addToShared'].includes(step.action);
      const expected = didNothing ? 'ok' : model.apply(step, outcome);
      if (!expected.split(' or ').includes(outcome))
        difference ??= `step ${index} gave ${outcome}, not ${expected}`;
    }
    if (lastSteps) model.terminate(victim);
    const state = await this.#observe(shares);
    if (!isDeepStrictEqual(state, model.state)) {
      difference ??= `ended as\n${JSON.stringify(state)}\nand not as\n${JSON.stringify(model.state)}`;
    }
    const leak = await this.#cleanUp();
    return { steps: issued.map(({ step }) => step), difference: difference ?? leak };
  }

  async #observe(shares) {
    const bases = this.#buffers.map((buffer) => addon.addressOf(buffer));
    const mappings = [];
    for (const { hostAddress, byteLength, dynamicCount, holdCount } of this.#device.mappings()) {
      const address = Number(hostAddress);
      const buffer = bases.findIndex((base) => base <= address && address < base + 4 * ELEMENTS);
      const begin = (address - bases[buffer]) / 4;
      const end = begin + byteLength / 4;
      const data = await this.#device.mapped(this.#buffers[buffer].subarray(begin, end)).read();
      mappings.push({
        buffer,
        begin,
        end,
        dynamic: dynamicCount,
        hold: holdCount,
        data: [...data],
      });
    }
    return {
      host: this.#buffers.map((buffer) => [...buffer]),
      mappings: mappings.sort((a, b) => a.buffer - b.buffer || a.begin - b.begin),
      arrays: await Promise.all(shares.map(contentsOf)),
      pinnedBytes: this.#device.stats().pinnedBytes,
    };
  }

  /** Releases everything the way that a user would, and describes any leak. */
  async #cleanUp() {
    const device = this.#device;
    await this.#ask(THREADS, () => ({ cleansUp: true }));
    for (const buffer of this.#buffers) {
      for (let i = 0; i < ELEMENTS; i++) {
        const element = buffer.subarray(i, i + 1);
        device.queue.exitData(release(element, { delete: true }));
        while (device.isPinned(element)) device.unpin(element);
      }
    }
    const { mappings, liveBytes, pinnedBytes } = device.stats();
    if (mappings + liveBytes + pinnedBytes === 0) return undefined;
    await device.shutdown();
    return `leaked ${JSON.stringify({ mappings, liveBytes, pinnedBytes })}`;
  }

  /** Threads take turns here, so only the queues still race. */
  #replay(steps) {
    const numbered = steps.map((step, turn) => ({ ...step, turn }));
    const parts = this.#workers.map((_, thread) =>
      numbered.filter((step) => step.thread === thread),
    );
    return this.#compare(parts, (thread) => ({ steps: parts[thread] }));
  }

  async #shrink(found) {
    const deadline = Date.now() + SHRINK_MS;
    let best = found;
    for (let size = best.steps.length >> 1; size >= 1; size >>= 1) {
      for (let at = 0; at < best.steps.length && Date.now() < deadline;) {
        const shorter = await this.#replay(best.steps.toSpliced(at, size));
        if (shorter.difference === undefined) at += size;
        else best = shorter;
      }
    }
    return best;
  }
}
