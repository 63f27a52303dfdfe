// Looks for what no count in stats() would show.
import {
  heapWords,
  HolderField,
  isSetAside,
  Kind,
  ownerOf,
  runtimeOf,
  Store,
} from './internals.js';

const stores = new Map();

/** This thread keeps a few of these for good: see lib/mapping/spares.ts. */
const holdsOwnSpare = (store, record, kind) =>
  kind === Kind.Holder &&
  ownerOf(record) === store.threadRecord &&
  isSetAside(heapWords()[record + HolderField.Subject]);

function recordsIn(store) {
  let count = 0;
  store.records.forEach((record, kind) => holdsOwnSpare(store, record, kind) || count++);
  return count;
}

/** How many records each table has, once all that can go has gone. */
export async function recordCounts(device) {
  await device.update();
  device.stats();
  await device.trim();
  device.stats();
  const { state } = runtimeOf(device);
  const counts = { device: state.ifRunning(() => recordsIn(state.store)) };
  for (const name of [`pinned ${device.kind}`, 'modules']) {
    if (!stores.has(name)) stores.set(name, new Store(name));
    const store = stores.get(name);
    // Opening this second handle would give it a thread record, and it would then release dead
    // threads without having their tables.
    store.lockUnopened();
    counts[name] = recordsIn(store);
    store.unlock();
  }
  return counts;
}
