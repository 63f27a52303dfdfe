// The translator: PTX in, C++ out. docs/compiler.md describes it.
import { OffloadError } from '../base/errors.js';
import { instrument } from './check/instrument.js';
import { type DecodedModule, decodeModule } from './decode.js';
import { writeKernel } from './emit/kernel.js';
import { ModuleText } from './emit/module-text.js';
import { InvalidPtx, UnsupportedPtx } from './errors.js';
import { lookUp } from './graph.js';
import { Kernel } from './kernel.js';
import { PASSES } from './passes/index.js';
import { printKernel } from './print.js';
import { parse } from './syntax/parser.js';
import type { FunctionSyntax, ModuleSyntax } from './syntax/tree.js';
import type { TranslatedKernel, Translation, TranslationRequest } from './translation.js';

/** Throws ERR_INVALID_IMAGE. A kernel that cannot run gets a refusal, and the others are unaffected. */
export function translate(request: TranslationRequest): Translation {
  const [syntax, module] = read(request);
  const entries = new Map(
    syntax.functions.filter((each) => each.isKernel && each.body).map((each) => [each.name, each]),
  );
  const text = new ModuleText(syntax.variables);
  const code: string[] = [];
  const dump: string[] = [];

  const kernels = request.kernels.map(({ name, symbol: entryName }, index): TranslatedKernel => {
    const symbol = `offload_kernel_${index}`;
    const entry = entries.get(entryName);
    if (entry === undefined) {
      const message = `${request.label} declares kernel ${name}, but does not define it.`;
      return { symbol, layout: [], refusal: { code: 'ERR_SYMBOL_NOT_FOUND', message } };
    }
    const { parameters } = lookUp(module.functions, entry);
    const layout = parameters.map(({ offset, bytes }) => ({ offset, size: bytes }));
    try {
      const written = writeKernel(name, symbol, runPasses(entry, module, request, dump), text);
      code.push(written.text);
      return { symbol, layout, path: written.path };
    } catch (error) {
      if (!(error instanceof UnsupportedPtx)) throw error;
      const message = `Kernel ${name} uses ${error.message}, ${error.refusal.ending}`;
      return { symbol, layout, refusal: { code: error.refusal.code, message } };
    }
  });
  return {
    text: [...text.head(module, request), ...code, ''].join('\n'),
    kernels,
    variables: text.variables,
    dump: dump.join('\n\n'),
  };
}

function read({ ptx, label, isChecked }: TranslationRequest): [ModuleSyntax, DecodedModule] {
  try {
    const syntax = parse(ptx, isChecked);
    const module = decodeModule(syntax);
    if (isChecked) module.functions.forEach(instrument);
    return [syntax, module];
  } catch (error) {
    if (!(error instanceof InvalidPtx)) throw error;
    throw new OffloadError(
      'ERR_INVALID_IMAGE',
      `${label} is damaged at line ${error.line} of its PTX: ${error.message}. Mend it, or build it again.`,
    );
  }
}

function runPasses(
  entry: FunctionSyntax,
  module: DecodedModule,
  request: TranslationRequest,
  dump: string[],
): Kernel {
  const kernel = new Kernel(entry, module, request);
  const { dumps = [] } = request;
  for (const [name, run] of PASSES) {
    run(kernel);
    if (dumps.includes(name) || dumps.includes('all')) {
      dump.push(`; ${entry.name} after ${name}\n${printKernel(kernel)}`);
    }
  }
  return kernel;
}
