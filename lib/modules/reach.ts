// Says what a kernel might touch beyond the arrays that it is given. Cancelling it depends on that.
import type { Manifest, Parameter } from '../images/image.js';
import { Flag } from '../native/layouts/commands.js';

/** A compressed image has an empty manifest, and may hold anything. */
const hasWritableVariables = ({ kernels, variables, hasUnlistedVariables }: Manifest): boolean =>
  kernels.length === 0 ||
  hasUnlistedVariables === true ||
  variables.some(({ isConstant }) => !isConstant);

function reachOfParameter({ kind, scalar }: Parameter): Flag {
  const isWide = scalar === 'int64' || scalar === 'uint64';
  if (kind === 'scalar') return isWide ? Flag.TakesWideInteger : Flag.None;
  return isWide || scalar === undefined ? Flag.HasPointerData : Flag.None;
}

export function reachOf(manifests: readonly Manifest[], parameters: readonly Parameter[]): Flag {
  let flags = manifests.some(hasWritableVariables) ? Flag.WritesUnlisted : Flag.None;
  for (const parameter of parameters) flags |= reachOfParameter(parameter);
  return flags;
}
