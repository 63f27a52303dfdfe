// The limits on what one launch's arguments may hold. docs/structs.md states them.

/** Pointers that are not null. Their commands, with the tables', fit in a queue together. */
export const MOST_POINTERS = 4095;

/** A chain of objects and arrays that are behind pointers. */
export const MOST_NESTED_TABLES = 32;

/** All the objects and arrays that are behind pointers. They are copied under the lock. */
export const MOST_TABLE_BYTES = 2 ** 20;

/** These two bound the copy of a deferred launch's arguments, whose types are not yet known. */
export const MOST_DEPTH = 1024;
export const MOST_VALUES = 2 ** 22;
