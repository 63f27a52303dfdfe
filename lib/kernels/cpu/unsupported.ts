// Finds what only a GPU can run, and takes it out, so that the module's other kernels still compile.
import type { Declaration } from './outline.js';
import type { Reach } from './reach.js';
import type { Tokens } from './tokens.js';

const INLINE_PTX = 'inline PTX';

const FEATURES: readonly (readonly [string, RegExp])[] = [
  [
    'textures or surfaces',
    /^(?:cuda(?:Texture|Surface)Object_t|cudaReadMode\w+|tex(?:[123]D|Cubemap)(?:fetch|gather|Layered)?(?:Lod|Grad)?|surf(?:[123]D|Cubemap)(?:Layered)?(?:read|write))$/,
  ],
  ['tensor cores', /^(?:wmma|mma_sync|fill_fragment|(?:load|store)_matrix_sync)$/],
  ['a launch from a kernel', /^(?:<<<|cudaLaunchDevice|cudaDeviceSynchronize)$/],
  ['clusters of blocks', /^(?:__cluster_dims__|this_cluster|cluster_group)$/],
  ['asynchronous copies', /^(?:__pipeline_\w+|memcpy_async)$/],
];

/** Replaces each statement of assembly that is not empty, and tells whether there was one. */
function replaceAssembly(tokens: Tokens, { start, end }: Declaration): boolean {
  const { list } = tokens;
  let found = false;
  for (let at = start + 1; at < end; at++) {
    if (!/^(?:asm|__asm|__asm__)$/.test(list[at])) continue;
    const open = tokens.find(at, '(');
    const code = list.slice(open + 1, tokens.find(open + 1, ':', '::', ')')).join('');
    if (/^["\s]*$/.test(code)) continue;
    tokens.remove(at, tokens.closing(open) + 1);
    tokens.replace(at, `::__offload::unsupported("${INLINE_PTX}")`);
    found = true;
  }
  return found;
}

function featureIn(tokens: Tokens, { start, end }: Declaration, reach: Reach): string | undefined {
  const words = tokens.list.slice(start, end).filter((word, offset, all) => {
    return !reach.declares(word) && all[offset - 1] !== 'operator';
  });
  return FEATURES.find(([, pattern]) => words.some((word) => pattern.test(word)))?.[0];
}

/** The feature that each declaration itself uses, for those that use one. */
export function removeUnsupported(
  tokens: Tokens,
  declarations: readonly Declaration[],
  reach: Reach,
): Map<Declaration, string> {
  const features = new Map<Declaration, string>();
  const uncompilable = new Set<Declaration>();
  for (const declaration of declarations) {
    if (declaration.specifiers.has('namespace')) continue;
    if (replaceAssembly(tokens, declaration)) features.set(declaration, INLINE_PTX);
    const feature = featureIn(tokens, declaration, reach);
    if (feature === undefined) continue;
    features.set(declaration, feature);
    uncompilable.add(declaration);
  }
  if (uncompilable.size === 0) return features;
  for (const declaration of declarations) {
    const needsOne = [...reach.named([declaration])].some((each) => uncompilable.has(each));
    if (needsOne) tokens.remove(declaration.start, declaration.end);
  }
  return features;
}
