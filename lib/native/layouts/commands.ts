// The commands in a queue's ring. lib/commands/writer.ts writes them, and a queue thread runs them.
// An address or a size is a double, and takes two words.

export const enum Opcode {
  Nothing,
  Timestamp,
  Wait,
  Upload,
  Download,
  Copy,
  Fill,
  Launch,
  PeerCopy,
  Ticket,
  Replay,
}

export const OPCODE_MASK = 0xff;

/** A command's flags share its first word with the opcode. */
export const enum Flag {
  None = 0,
  /** A caller waits for this command, so the queue thread ends its batch here. */
  Awaited = 1 << 8,
  /** The command writes the whole of its block, so it clears the block's poison word. */
  Overwrites = 2 << 8,
  /** The host bytes are pinned, so a GPU copies them without staging. */
  Pinned = 4 << 8,
  /** The transfer is one half of a copy between two devices through the host. See RELAY_BYTES. */
  Relayed = 8 << 8,
  /** Another command reports this one's failure. */
  Quiet = 16 << 8,
  /** The host bytes are pinned, but are freed when their worker thread ends. */
  WorkerOwned = 32 << 8,
  /** The download's host bytes are in a SharedArrayBuffer, so other threads can see them. */
  ToShared = 64 << 8,
  /** It prepares new memory, which other queues may use too. So it runs even after an abort. */
  Prepares = 128 << 8,
  /** The kernel may write a device variable, or through an `address`. No poison could cover that. */
  WritesUnlisted = 256 << 8,
  /** The kernel has a pointer to managed memory. */
  UsesManaged = 512 << 8,
  /** The kernel has an argument, or memory, whose type could hold a pointer to any other memory. */
  HasPointerData = 1024 << 8,
  /** The kernel takes a 64-bit integer, which could be an address. */
  TakesWideInteger = 2048 << 8,
}

/**
 * A relayed transfer's host bytes are followed by a poison word of this size. The download writes
 * its failure there, and the upload is then skipped.
 */
export const RELAY_BYTES = 4;

/** Every command starts with these fields. */
export const enum Command {
  /** The opcode and the flags. */
  Head,
  /** The number of words from this command to the next. */
  Length,
  Words,
}

/** Holds later commands until another ring has completed a position. */
export const enum Wait {
  Ring = 2,
  Position,
  Words,
}

/** Uploads or downloads `Rows` runs of `Bytes`, which start `Pitch` bytes apart on both sides. */
export const enum Transfer {
  PoisonWord = 2,
  /** The position of the ring's previous transfer. lib/commands/host-order.ts follows this chain. */
  Previous = 3,
  Device = 4,
  Host = 6,
  Bytes = 8,
  Rows = 10,
  Pitch = 12,
  Words = 14,
}

export const enum Copy {
  TargetPoisonWord = 2,
  SourcePoisonWord = 3,
  Target = 4,
  Source = 6,
  Bytes = 8,
  Words = 10,
}

/** These fields follow those of a Copy. */
export const enum PeerCopy {
  /** The handle of the device at the other end. */
  Peer = 10,
  PeerIsTarget,
  Words,
}

/** Repeats the low `Width` bytes of `Pattern`. */
export const enum Fill {
  PoisonWord = 2,
  Width = 3,
  Target = 4,
  Bytes = 6,
  Pattern = 8,
  Words = 10,
}

/**
 * The kernel's arguments follow these fields. After them comes the index of a poison word for each
 * memory block that the kernel uses. The index is negated if the kernel may write to the block.
 */
export const enum Launch {
  Function = 2,
  /** A LaunchGeometry. */
  Geometry = 4,
  ArgumentBytes = 11,
  /** The number of memory blocks, and so of poison words. */
  BlockCount,
  /** The heap index of the kernel's OffsetTable, or zero if it has none. */
  Offsets,
  Words = 14,
}

/** Comes before the launch of a checked kernel. See lib/native/check.ts. */
export const enum Ticket {
  Id = 2,
  Words = 4,
}

/** Runs the launches, copies and fills of a graph. See lib/native/graphs.ts. */
export const enum Replay {
  Graph = 2,
  Words = 4,
}

/** The grid and the block each have three words: x, y and z. */
export const enum LaunchGeometry {
  Grid = 0,
  Block = 3,
  SharedBytes = 6,
  Words = 7,
}

export const GEOMETRY_WORDS = LaunchGeometry.Words;

/** Says where a kernel's parameters lie in its arguments. Their byte offsets follow, a word each. */
export const enum OffsetTable {
  Count,
  Words,
}

/** The most words that one transfer, copy or fill takes, with a timestamp on each side. */
export const WORDS_PER_COMMAND = Transfer.Words + 2 * Command.Words;
