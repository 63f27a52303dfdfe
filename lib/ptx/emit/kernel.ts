// Writes one kernel's code, and the record of prelude/ptx/abi.h that exports it.
import { lookUp } from '../graph.js';
import type { Kernel } from '../kernel.js';
import { TOO_LARGE } from '../passes/plan-vectors.js';
import type { TranslatedKernel } from '../translation.js';
import { declareShared } from './checks.js';
import { writeInterpreted } from './interpreted.js';
import { type ModuleText, Sites } from './module-text.js';
import { quote } from './text.js';
import { writeVectorised } from './vectorised.js';

/** The compile budget, in characters of vector code. g++ takes about four seconds over this many. */
const BUDGET = 600_000;
/** Checks make the same kernel this much longer, at most. */
const CHECKED_GROWTH = 2;

type Path = NonNullable<TranslatedKernel['path']>;

/** Writes each version of the kernel, and `void run_SYMBOL(Work*)`, which chooses among them. */
function writeCode(
  symbol: string,
  kernel: Kernel,
  module: ModuleText,
  sites: Sites,
): [string[], Path] {
  const { isChecked } = kernel.request;
  const budget = isChecked ? CHECKED_GROWTH * BUDGET : BUDGET;
  const versions = kernel.plans.flatMap((plan) => {
    const name = `gangsOf${plan.lanes}_${symbol}`;
    const code = writeVectorised(name, kernel, plan, module, sites, budget);
    const condition = plan.isWhole ? `if (work->block.x % ${plan.lanes} == 0) ` : '';
    return code ? { code, call: `${condition}return ${name}(work);` } : [];
  });
  const isTooLarge = versions.length < kernel.plans.length;
  const takesAnyShape = !isTooLarge && kernel.plans.some(({ isWhole }) => !isWhole);
  const path = {
    name: versions.length === 0 ? 'interpreter' : takesAnyShape ? 'vectors' : 'warp vectors',
    reason: isTooLarge ? TOO_LARGE : kernel.reason,
  };
  if (!takesAnyShape) {
    const name = `interpreted_${symbol}`;
    versions.push({ code: writeInterpreted(name, kernel, module, sites), call: `${name}(work);` });
  }
  const calls = versions.map(({ call }) => call).join(' ');
  const run = `static void run_${symbol}(Work* work) { ${isChecked ? declareShared(kernel) : ''}${calls} }`;
  return [[...versions.flatMap(({ code }) => code), run], path];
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
