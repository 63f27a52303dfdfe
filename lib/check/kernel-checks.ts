// Gives each launch of a checked kernel its ticket, and reports what the native checker found.
import { sizeVariable } from '../base/environment.js';
import type { CommandWriter } from '../commands/writer.js';
import { labelOf, labelOfArgument, quoted } from '../diagnostics/labels.js';
import { printable, shortened } from '../diagnostics/text.js';
import { nativeCheck } from '../native/check.js';
import { thisThread } from '../shared/thread.js';
import { IS_STRICT } from '../tools/requests.js';
import type { Pointer } from '../tools/tools.js';
import type { Operation } from '../types.js';
import { reportMistake, reportOmitted } from './mistakes.js';

function halfOfMemory(): number {
  const total = process.getBuiltinModule('node:os').totalmem();
  return Math.floor(Math.min(total, process.constrainedMemory() || total) / 2);
}

/** Tells the native checker of a new mapping or device array. */
export function describeDeviceMemory(allocation: Operation, isUnwritten: boolean): void {
  const { device, deviceAddress, bytes = 0 } = allocation;
  if (device.kind !== 'cpu' || bytes === 0) return;
  const label = printable(labelOf(allocation));
  nativeCheck.describeArray({ label, address: Number(deviceAddress), bytes }, isUnwritten);
}

/** The same for a pinned or managed array, which the host may write unseen. */
export function describeHostMemory({ device, hostAddress, name, bytes = 0 }: Operation): void {
  if (device.kind !== 'cpu' || hostAddress === undefined || bytes === 0) return;
  const label = name === undefined ? 'a pinned or managed array' : printable(quoted(name));
  nativeCheck.describeArray({ label, address: Number(hostAddress), bytes }, false);
}

export class KernelChecks {
  readonly #tickets = new Map<Operation, number>();
  readonly #mostShadowBytes = sizeVariable('OFFLOAD_CHECK_MEMORY', 1) ?? halfOfMemory();

  open(kernel: Operation, writer: CommandWriter, pointers: readonly Pointer[]): void {
    const ticket = nativeCheck.openTicket(
      {
        kernel: printable(shortened(kernel.name ?? '')),
        arguments: pointers.map((pointer) => ({
          ...pointer,
          label: printable(labelOfArgument(kernel, pointer)),
        })),
        mostShadowBytes: this.#mostShadowBytes,
        isStrict: IS_STRICT,
      },
      thisThread,
    );
    this.#tickets.set(kernel, ticket);
    writer.ticket(ticket);
  }

  /** The kernel must be done. This does nothing if it was not checked, or has been reported. */
  report(operation: Operation): void {
    const ticket = this.#tickets.get(operation);
    if (ticket === undefined) return;
    this.#tickets.delete(operation);
    const { findings, omitted } = nativeCheck.closeTicket(ticket);
    const { name: kernel = '', site } = operation;
    const calls = [{ role: 'launched', site }];
    for (const finding of findings) reportMistake({ ...finding, kernel, calls });
    if (omitted > 0) reportOmitted(kernel, omitted);
  }
}
