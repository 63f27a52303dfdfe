// The fields of every kind of record, as offsets in 32-bit words. Each field follows the one before
// it, so moving a field is moving its line. A double takes two words, and names both.
// The types at the end fail the build if a record outgrows its words or a double is misaligned.

export const RECORD_BITS = 4;
export const RECORD_WORDS = 1 << RECORD_BITS;

/** The last three words, which every record has. The words before them depend on its kind. */
export const enum Common {
  /** The thread record of the thread whose end releases this record, or zero. */
  Owner = 13,
  /** Tells a record from the later ones that reuse its place. */
  Serial,
  /** The record's kind, negated. A free record has the next free one here. See also SET_ASIDE. */
  Tag,
}

export const enum Kind {
  Thread = 1,
  Holder,
  /** A holder that another thread has released. Its own thread has yet to let go of its object. */
  DroppedHolder,
  Text,
  Mapping,
  Block,
  /** A block whose memory a thread is getting from the driver. */
  PendingBlock,
  Use,
  Allocation,
  HostRange,
  /** A host range that is outside the tree, while the driver gives it or takes it back. */
  UnlistedHostRange,
  Registration,
  /** A registration that is outside the tree, so that no later one shares it. */
  UnlistedRegistration,
  GlobalBinding,
  Share,
}

/** A thread that has used a store. */
export const enum ThreadField {
  Id,
  /** Its id in worker_threads, so a lower one is older. */
  Age,
  Next,
  FirstDroppedHolder,
  Words,
}

/** One thread's references to a record, which is called its subject. */
export const enum HolderField {
  /** The subject's next holder. Once this one is dropped, its thread's next dropped holder. */
  Next,
  Subject,
  DynamicCount,
  HoldCount,
  PermanentCount,
  Words,
}

/** A piece of a string. UTF-16 units fill the rest of the record. */
export const enum TextField {
  Next,
  Length,
  Units,
}

/** The start of each record that has a range of bytes, and may be in a tree and have holders. */
export const enum RangeField {
  Start,
  StartHigh,
  End,
  EndHigh,
  Space,
  Left,
  Right,
  FirstHolder,
  Words,
}

/** Host bytes that have a copy on the device. */
export const enum MappingField {
  DeviceAddress = RangeField.Words,
  DeviceAddressHigh,
  Block,
  Name,
  Words,
}

/** Host memory that a driver has pinned or allocated. */
export const enum HostRangeField {
  Origin = RangeField.Words,
  Stage,
  /** The device whose driver must take it back. */
  Device,
  NextRetired,
  Words,
}

/** A registered module. Its range stands for 80 bits of its key, by which the tree finds it. */
export const enum RegistrationField {
  HadGlobals = RangeField.Words,
  Words,
}

/** One thread's claim that a range of host bytes is the host's copy of a module's variable. */
export const enum GlobalBindingField {
  Registration = RangeField.Words,
  Name,
  Words,
}

/** A command that used a block. A block has some of these inside it, and the rest in records. */
export const enum UseField {
  Ring,
  Position,
  Next,
  Words,
}

/** A piece of device memory from the driver. */
export const enum BlockField {
  Address,
  AddressHigh,
  SizeClass,
  /** When a command fails to write the block, its queue's thread stores the failure here. */
  Poison,
  /** The last command that had the block to itself. It is a use with no `Next`. */
  LastCopy,
  /** The commands that have shared the block since, as a list with one use for each queue. */
  LastUse = LastCopy + UseField.Next,
  /** The next block in the pool, or among the retired. */
  Next = LastUse + UseField.Words,
  /** A block in use is on no list, so this word then holds the size class that was asked for. */
  AskedClass = Next,
  Users,
  /** How far a retired block is on its way back to the driver. */
  Stage,
  /** Before it is retired, the same word holds its Marks. */
  Marks = Stage,
  Contents,
  Words,
}

/** One thread's reference to device memory, from `allocate` or `openShared`. It is a user of the block. */
export const enum AllocationField {
  Block,
  Name,
  /** It is zero unless the memory is shared. */
  Share,
  Words,
}

/** Memory that `openShared` can find. No thread owns it. */
export const enum ShareField {
  Address,
  AddressHigh,
  Bytes,
  BytesHigh,
  Block,
  Name,
  /** How many allocations have this share. */
  References,
  /** 128 random bits. */
  Key,
  Words = Key + 4,
}

type Fits<Words extends 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | 11 | 12 | 13> = Words;
type WordAfter = { 0: 1; 2: 3; 4: 5; 6: 7; 8: 9; 10: 11 };
type Aligned<Low extends keyof WordAfter, High extends WordAfter[Low]> = [Low, High];
type IsLast<Word extends 15> = Word;
/** The queue threads know this distance as MARKS_AFTER_POISON. */
type EightApart<First extends 3, Second extends 11> = [First, Second];

export type Checks = [
  IsLast<Common.Tag>,
  EightApart<BlockField.Poison, BlockField.Marks>,
  Fits<ThreadField.Words>,
  Fits<HolderField.Words>,
  Fits<MappingField.Words>,
  Fits<HostRangeField.Words>,
  Fits<RegistrationField.Words>,
  Fits<GlobalBindingField.Words>,
  Fits<UseField.Words>,
  Fits<BlockField.Words>,
  Fits<AllocationField.Words>,
  Fits<ShareField.Words>,
  Aligned<RangeField.Start, RangeField.StartHigh>,
  Aligned<RangeField.End, RangeField.EndHigh>,
  Aligned<MappingField.DeviceAddress, MappingField.DeviceAddressHigh>,
  Aligned<BlockField.Address, BlockField.AddressHigh>,
  Aligned<ShareField.Address, ShareField.AddressHigh>,
  Aligned<ShareField.Bytes, ShareField.BytesHigh>,
];
