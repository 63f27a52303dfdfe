// Reads what the compiler found out about each kernel from the linked module.
import { OffloadError } from '../../../base/errors.js';
import type { Steps } from '../../../base/task.js';
import type { ElfSymbol, OpenElf } from '../../../images/elf.js';
import type { KernelEntry } from '../../../images/image.js';
import { KernelRecord } from '../../../native/layouts/kernel-record.js';
import type { StructParameter } from '../../layouts/survey.js';
import { decodeProbe, probeTag, structsInProbe } from '../../signatures/probe.js';
import { describePath } from './execution-paths.js';
import type { PlannedKernel } from './exports.js';
import { recordSharedMemory, sizesByOwner } from './shared-memory.js';
import { forEachInSlices, yieldToEventLoop } from './time-slices.js';

export function* describeKernels(
  elf: OpenElf,
  planned: readonly PlannedKernel[],
): Steps<{ kernels: KernelEntry[]; structs: StructParameter[] }> {
  const records = new Map(elf.sections.map(({ name, bytes }) => [name, bytes]));
  const probes = new Map<number | undefined, string>();
  const threadLocals: ElfSymbol[] = [];
  yield* forEachInSlices(elf.symbols, (symbol) => {
    probes.set(probeTag(symbol.name), symbol.name);
    if (symbol.section?.name === '.tbss') threadLocals.push(symbol);
  });
  const sharedSizes = sizesByOwner(threadLocals);
  const structs: StructParameter[] = [];

  const describe = (kernel: PlannedKernel, tag: number): KernelEntry => {
    const { name, symbol, refusal, written, path, expression } = kernel;
    if (path === undefined || expression === undefined)
      return { name, symbol, refusal, parameters: [] };
    const record = records.get(`.${symbol}`);
    recordSharedMemory(kernel, sharedSizes, record);
    const probe = probes.get(tag);
    if (probe === undefined) {
      throw new OffloadError(
        'ERR_COMPILE',
        `The parameters of kernel ${name} cannot be read from the compiled module. ` +
          'Take any option that strips symbols out of flags.cpu.',
      );
    }
    const taken = describePath(path, record?.[KernelRecord.InStretches] === 1);
    const decoded = decodeProbe(name, probe, written);
    const indexes = decoded.refusal ? [] : structsInProbe(probe);
    structs.push(...indexes.map((index) => ({ kernel: expression, entry: tag, index })));
    return { name, symbol, path: taken, ...decoded };
  };
  const kernels: KernelEntry[] = [];
  yield* forEachInSlices(planned, (kernel) => kernels.push(describe(kernel, kernels.length)));
  // The caller goes on to work through every kernel, so give it a fresh time slice.
  yield* yieldToEventLoop();
  return { kernels, structs };
}
