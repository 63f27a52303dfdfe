// Writes one kernel's code, and the record of prelude/ptx/abi.h that exports it.
import { lookUp } from '../graph.js';
import type { Kernel } from '../kernel.js';
import { TOO_LARGE } from '../passes/plan-vectors.js';
import type { TranslatedKernel } from '../translation.js';
import { writeInterpreted } from './interpreted.js';
import { type ModuleText, Sites } from './module-text.js';
import { quote } from './text.js';
import { writeVectorised } from './vectorised.js';

/** The compile budget: g++ takes a few seconds over this many lines of vector code. */
const MOST_LINES = 12_000;

type Path = NonNullable<TranslatedKernel['path']>;

/** Writes `void run_SYMBOL(Work*)`. */
function writeCode(
  symbol: string,
  kernel: Kernel,
  module: ModuleText,
  sites: Sites,
): [string[], Path] {
  const { plan } = kernel;
  const [run, inWarps, inAnyShape] = ['run', 'warps', 'any'].map((word) => `${word}_${symbol}`);
  const interpreted = (reason: string): [string[], Path] => [
    writeInterpreted(run, kernel, module, sites),
    { name: 'interpreter', reason },
  ];
  if (typeof plan === 'string') return interpreted(plan);
  const code = writeVectorised(
    plan.needsWarps ? inWarps : run,
    kernel,
    plan,
    module,
    sites,
    MOST_LINES,
  );
  if (code === undefined) return interpreted(TOO_LARGE);
  if (!plan.needsWarps)
    return [code, { name: 'vectors', reason: 'nothing in it depends on warps' }];
  const choice = `(work->block.x % 32 == 0 ? ${inWarps} : ${inAnyShape})(work);`;
  const reason = 'it depends on warps, so it is interpreted unless blockDim.x is a multiple of 32';
  return [
    [
      ...code,
      ...writeInterpreted(inAnyShape, kernel, module, sites),
      `static void ${run}(Work* work) { ${choice} }`,
    ],
    { name: 'warp vectors', reason },
  ];
}

export function writeKernel(
  name: string,
  symbol: string,
  kernel: Kernel,
  module: ModuleText,
): { text: string; path: Path } {
  const sites = new Sites();
  const [code, path] = writeCode(symbol, kernel, module, sites);
  const { directives } = kernel.syntax;
  const required = directives.get('reqntid');
  const bound = (required ?? directives.get('maxntid'))?.reduce((a, b) => Math.min(a * b, 1024), 1);
  const fields = [
    'offload_abi::ptx::kKernelTag',
    kernel.staticSharedBytes,
    bound ?? 0,
    lookUp(kernel.module.functions, kernel.syntax).argumentLayout.bytes,
    `{${required ? [...required, 1, 1].slice(0, 3).join(', ') : ''}}`,
    quote(name),
    `run_${symbol}`,
    `sites_${symbol}`,
  ];
  const record = `OFFLOAD_EXPORT const offload_abi::ptx::Kernel ${symbol} = {${fields.join(', ')}};`;
  return { text: [...code, sites.define(`sites_${symbol}`), record].join('\n'), path };
}
