// A device's state for the whole process. The addon writes all of it but ExposedBlocks.
// A device's handle is the heap index of its header.

export const enum DeviceHeader {
  /** A Phase. */
  Phase,
  /** The number of times that the device has started. */
  Epoch,
  /** The failure that made the device unusable, or zero. */
  Lost,
  /** The first in the list of the device's rings, or zero. */
  FirstRing,
  /** The number of shutdowns that have begun. */
  Shutdowns,
  /** The number of live blocks whose address the program has read. A start resets it. */
  ExposedBlocks,
  /** A pointer to the addon's Device object. */
  Self,
  Words = 8,
}

export const enum Phase {
  Stopped,
  Running,
  Stopping,
}
