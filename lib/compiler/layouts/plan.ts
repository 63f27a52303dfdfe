// Chooses what a survey asks the compiler: about each parameter, and each member that one leads to.
import type { DebugTypes, Listing, Member } from './debug-types.js';

/** The limits for one image. The structs that are farthest from a parameter are left opaque. */
export const MOST_STRUCTS = 256;
export const MOST_MEMBERS = 4096;

/** The survey's own struct, whose members are pointers to the parameters' types. */
export const ROOTS = '__offload_roots';

/** A parameter, or a member of a struct. Its index among the slots tags the compiler's answers. */
export interface Slot extends Member {
  /** The record that it is a member of. A parameter has none. */
  readonly owner?: number;
}

export interface Plan {
  readonly types: DebugTypes;
  /** The parameters come first. A record's members follow one another. */
  readonly slots: readonly Slot[];
  /** Why each of the records that have no slots is opaque. */
  readonly reasons: ReadonlyMap<number, string>;
}

const TOO_MANY =
  `is past the limit of ${String(MOST_STRUCTS)} structs or ${String(MOST_MEMBERS)} members ` +
  'in the parameters of one module';

/** Throws a RangeError if the DWARF lacks the parameters. */
function rootsIn(types: DebugTypes, count: number): Slot[] {
  const record = types.findRecord(ROOTS);
  const listing = record === undefined ? undefined : types.list(record);
  if (!listing || 'reason' in listing || listing.members.length !== count) {
    throw new RangeError("The debug information lacks the parameters' types");
  }
  return listing.members.map((root) => ({ ...root, layers: root.layers.slice(1) }));
}

/** Goes breadth first, so that the limits cut off what is farthest from the parameters. */
function listWithinLimits(types: DebugTypes, roots: readonly Slot[]): Map<number, Listing> {
  const listings = new Map<number, Listing>();
  const records = new Set(roots.flatMap(({ record }) => record ?? []));
  let [structs, members] = [0, 0];
  for (const record of records) {
    const listing = types.list(record);
    const own = 'members' in listing ? listing.members : [];
    if (own.length > 0 && (structs === MOST_STRUCTS || members + own.length > MOST_MEMBERS)) {
      listings.set(record, { reason: TOO_MANY });
      continue;
    }
    listings.set(record, listing);
    structs += Math.sign(own.length);
    members += own.length;
    for (const each of own) if (each.record !== undefined) records.add(each.record);
  }
  return listings;
}

/**
 * The survey can name a struct only through a slot that leads to it, and a private member names
 * nothing. So a struct's members come after every slot that leads to it, as far as cycles allow.
 */
export function planSurvey(types: DebugTypes, parameterCount: number): Plan {
  const roots = rootsIn(types, parameterCount);
  const listings = listWithinLimits(types, roots);
  const reasons = new Map<number, string>();
  const finished: Slot[][] = [];
  const visit = ({ record }: Member): void => {
    const listing = record === undefined ? undefined : listings.get(record);
    if (record === undefined || listing === undefined) return;
    listings.delete(record);
    if ('reason' in listing) {
      reasons.set(record, listing.reason);
      return;
    }
    listing.members.forEach(visit);
    finished.push(listing.members.map((member) => ({ ...member, owner: record })));
  };
  roots.forEach(visit);
  return { types, slots: [roots, ...finished.reverse()].flat(), reasons };
}
