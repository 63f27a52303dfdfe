// The modules that any thread has registered. Its lock is never held across a compile, a load or a
// device's start, so registering never waits for one.
import { OffloadError } from '../base/errors.js';
import { storeNameOf } from '../commands/device-state.js';
import { describeRange } from '../memory/host-view.js';
import { nativeDevices } from '../native/devices.js';
import { nativeModules } from '../native/modules.js';
import { heap } from '../shared/heap.js';
import { Count, Holders, isHeld } from '../shared/holders.js';
import {
  isExactly,
  type Range,
  rangeOf,
  RangeTree,
  setRange,
  spaceOf,
} from '../shared/range-tree.js';
import { GlobalBindingField, Kind, RegistrationField } from '../shared/record-layouts.js';
import { isKind, serialOf } from '../shared/records.js';
import { waitForLockHolder, Store } from '../shared/store.js';
import { destroyText, readText, storeText } from '../shared/text.js';

export interface Registration {
  readonly record: number;
  /** An id is never reused. The addon keeps loaded images under it. */
  readonly id: number;
}

const KEY_DIGITS_IN_RANGE = 13;

class Registry {
  readonly #store = new Store('modules');
  readonly #tree = new RangeTree(this.#store, Kind.Registration);
  readonly #holders = new Holders(this.#store, (record) => {
    this.#endIfUnused(record);
  });

  constructor() {
    this.#store.onOwnerEnded(Kind.GlobalBinding, (binding) => {
      this.#destroyBinding(binding);
    });
  }

  /** `key` is a digest in hexadecimal. */
  register(key: string): Registration {
    const start = parseInt(key.slice(0, KEY_DIGITS_IN_RANGE), 16);
    const space = parseInt(key.slice(-7), 16);
    const range = { space, start, end: start + 1 };
    return this.#store.transact(() => {
      const record = this.#tree.find(range) || this.#tree.add(range);
      this.#holders.add(record, Count.Hold, undefined);
      return { record, id: serialOf(record) };
    });
  }

  /**
   * Stops later registrations of the same key from sharing this one. Its present holders keep it.
   */
  unlist({ record }: Registration): void {
    this.#store.transact(() => {
      if (!isKind(record, Kind.Registration)) return;
      this.#tree.remove(record);
      this.#store.records.change(record, Kind.UnlistedRegistration);
    });
  }

  isListed({ record }: Registration): boolean {
    return this.#store.transact(() => isKind(record, Kind.Registration));
  }

  /** Returns the handles of the devices that unload it as a result. */
  unregister({ record }: Registration, bindings: readonly number[]): number[] {
    return this.#store.transact(() => {
      for (const binding of bindings) this.#destroyBinding(binding);
      this.#holders.releaseOwn(record, Count.Hold);
      return this.#endIfUnused(record);
    });
  }

  /** Returns a record for `unbind` or `unregister`. */
  bind({ record }: Registration, name: string, range: Range): number {
    const { records, log } = this.#store;
    return this.#store.transact(() => {
      records.forEach((other, kind) => {
        if (
          kind !== Kind.GlobalBinding ||
          heap.words[other + GlobalBindingField.Registration] !== record
        )
          return;
        if (spaceOf(other) === range.space && isExactly(other, range)) return;
        if (readText(heap.words[other + GlobalBindingField.Name]) === name)
          throw boundElsewhere(name, rangeOf(other));
      });
      const binding = records.create(Kind.GlobalBinding, this.#store.threadRecord);
      setRange(binding, range);
      heap.words[binding + GlobalBindingField.Registration] = record;
      heap.words[binding + GlobalBindingField.Name] = storeText(records, name);
      log.set(record + RegistrationField.HadGlobals, 1);
      return binding;
    });
  }

  unbind(binding: number): void {
    this.#store.transact(() => {
      this.#destroyBinding(binding);
    });
  }

  /** Taking the lock releases what dead threads had. */
  releaseDeadThreads(): void {
    this.#store.transact(() => undefined);
  }

  #destroyBinding(binding: number): void {
    destroyText(this.#store.records, heap.words[binding + GlobalBindingField.Name]);
    this.#store.records.destroy(binding);
  }

  #endIfUnused(record: number): number[] {
    if (isHeld(record)) return [];
    // A call that found a dead thread's global still mapped may be about to publish a copy to it.
    if (heap.words[record + RegistrationField.HadGlobals] !== 0) {
      for (const device of nativeDevices.openDeviceHandles())
        waitForLockHolder(storeNameOf(device));
    }
    // This comes before the commit. If the thread dies here, the next one unloads again, which is
    // harmless.
    const devices = nativeModules.unloadModule(serialOf(record));
    if (isKind(record, Kind.Registration)) this.#tree.remove(record);
    this.#store.records.destroy(record);
    return devices;
  }
}

export function boundElsewhere(name: string, range: Range): OffloadError {
  return new OffloadError(
    'ERR_IN_USE',
    `The global "${name}" is already bound to other host memory: ${describeRange(range, undefined)}. ` +
      'Identical registrations share their globals, so use that view, or unregister them first.',
  );
}

export const registry = new Registry();
