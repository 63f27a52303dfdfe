import type { Allocations } from '../arrays/allocations.js';
import type { LaunchContext } from '../launch/kernel-call.js';

/** What a graph needs of a device. */
export interface GraphContext extends LaunchContext {
  readonly allocations: Allocations;
}
