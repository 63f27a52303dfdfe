// The module that a build writes, which exports each kernel with its argument types.
import { formatSignature } from '../../compiler/signatures/signature.js';
import { ArgumentTypes, type TypedKernel } from './argument-types.js';
import { ExportNames } from './export-names.js';

const NOTICE = '// Written by gpu-offload build, which will overwrite any change.';

/** The text of the .mjs and the .d.mts file. `options` is the argument of registerModule. */
export function typedModule(
  options: string,
  kernels: readonly TypedKernel[],
): { code: string; declarations: string } {
  const exportNames = new ExportNames(kernels.map(({ name }) => name));
  const names = exportNames.kernels;
  const types = new ArgumentTypes(exportNames);
  for (const list of new Set(kernels.map((kernel) => kernel.types))) types.addStructs(list);
  const tuples = kernels.map((kernel) => types.tupleFor(kernel));
  // Local names start with $, since a kernel may be called `in`, `module` or `URL`.
  const exports = [
    '',
    `export { ${names.map((name) => `$${name} as ${name}`).join(', ')} };`,
    'export default kernels;',
    '',
  ];
  const code = [
    NOTICE,
    "import { registerModule } from 'gpu-offload';",
    '',
    `const kernels = registerModule(${options});`,
    ...kernels.map(
      ({ name }, i) => `const $${names[i]} = kernels.kernel(${JSON.stringify(name)});`,
    ),
    ...exports,
  ];
  const declarations = [
    NOTICE,
    "import type * as gpu from 'gpu-offload';",
    '',
    ...types.declarations(),
    'declare const kernels: gpu.Module;',
    ...kernels.flatMap((kernel, i) => [
      `/** \`${formatSignature(kernel.name, kernel.parameters)}\` */`,
      `declare const $${names[i]}: gpu.Kernel<${tuples[i]}>;`,
    ]),
    ...exports,
  ];
  return { code: code.join('\n'), declarations: declarations.join('\n') };
}
