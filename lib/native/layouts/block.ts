// What a queue's thread reads of a Block record. lib/shared/record-layouts.ts has the whole.

/** A block's marks are this many words after its poison word. */
export const MARKS_AFTER_POISON = 8;

/**
 * Bits that say how a block is used. A retired block has its Stage there instead, which reads as
 * Shared for as long as any command on it is pending.
 */
export const enum Mark {
  /**
   * A mapping covers only part of the block. An upload of that whole mapping then leaves the block
   * poisoned, since the rest is still unwritten.
   */
  Divided = 1,
  /** More than one thread can reach it, or could when some pending command was issued. */
  Shared = 2,
  /** The program has its address, so any kernel may use it. */
  Exposed = 4,
}
