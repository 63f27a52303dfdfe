// What the decoders of routines have in common.
import { constant, type Operand, type Routine } from '../../ir.js';
import { add } from '../primitives.js';
import type { Location, Statement } from '../statement.js';

type Traits = Pick<Routine, 'polls' | 'comparesAndSwaps' | 'pauses' | 'isUniform'>;

/** Makes the routines of a header in prelude/ptx, whose namespace is named as it is. */
export const routinesOf =
  (namespace: string) =>
  (name: string, traits: Traits = {}): Routine => ({
    kind: 'routine',
    name: `${namespace}::${name}`,
    header: `${namespace}.h`,
    ...traits,
  });

/** The members of an `.aligned` instruction. */
export const WHOLE_WARP: Operand = constant(0xffffffff);

export const SEMANTICS = ['relaxed', 'acquire', 'release', 'acq_rel'] as const;
export const SCOPES = ['cta', 'cluster', 'gpu', 'sys'] as const;

/** Without clusters, the only shared memory in `.shared::cluster` is the block's own. */
export const SHARED_SPACES = ['shared', 'shared::cta', 'shared::cluster'] as const;

/** Takes the state space of an instruction that reaches only global and shared memory. */
export function globalOrShared(statement: Statement): 'global' | 'shared' | 'generic' {
  if (statement.option(...SHARED_SPACES)) return 'shared';
  return statement.option('global') ?? 'generic';
}

/** Takes `.L2::cache_hint` and its policy, which is the last operand. Gives how many precede that. */
export function skipCacheHint(statement: Statement): number {
  if (!statement.flag('L2::cache_hint')) return statement.operandCount;
  statement.source(statement.operandCount - 1, 'b64');
  return statement.operandCount - 1;
}

/** The address that lies so many bytes after a location, in its own space. */
export function addressAt(statement: Statement, { base, offset }: Location, bytes = 0): Operand {
  if (offset + bytes === 0) return base;
  return statement.compute(add(base.width), base, constant(offset + bytes, base.width));
}
