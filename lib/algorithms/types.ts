// The types that the algorithms share.
import type { Device, DeviceArray, Queue, View } from '../types.js';

/**
 * Where an algorithm runs. Its commands are issued during the call, so calls take effect in order,
 * awaited or not. On a queue, its first use blocks to compile, and it settles as `wait()` does.
 */
export type On = Device | Queue;

/** A typed array, which is mapped as a launch maps it, or a device array. */
export type Data<T extends View = View> = T | DeviceArray<T>;

/**
 * `combine` is an associative C++ expression in `a` and `b`, which have the elements' type. It need
 * not commute. 'min' and 'max' give NaN if any element is NaN.
 */
export type Operator =
  'sum' | 'product' | 'min' | 'max' | { combine: string; identity: number | bigint };
