// gpu-offload info
import { counted, printable, showBytes } from '../diagnostics/text.js';
import { type Availability, type Inventory, takeInventory } from './inventory.js';
import { ExitCode, HELP, UsageError } from './usage.js';

const LABEL_WIDTH = 8;

const entry = (label: string, lines: readonly string[]): string[] =>
  lines.map((line, i) => `  ${(i === 0 ? label : '').padEnd(LABEL_WIDTH)}${line}`);

function deviceLines(device: Inventory['devices'][number]): string[] {
  const { id, kind, name, architecture, multiprocessors, totalMemory } = device;
  const units = counted(multiprocessors, kind === 'cpu' ? 'core' : 'multiprocessor');
  return entry(id, [`${name} (${architecture}), ${units}, ${showBytes(totalMemory)}`]);
}

function availabilityLines(part: Availability): string[] {
  if (!part.available) {
    return entry(part.kind, `missing: ${part.reason}\nfix: ${part.fix}`.split('\n'));
  }
  const { kind, path = 'available', missingHeaders, fix = '', engine, ptxFrom, hint } = part;
  const gaps = missingHeaders
    ? [`missing headers: ${missingHeaders.join(', ')}`, `fix: ${fix}`]
    : [];
  return entry(kind, [
    path,
    ...(engine ? [`engine: ${engine}${ptxFrom ? `, from ${ptxFrom}` : ''}`] : []),
    ...gaps,
    ...(hint ? [hint] : []),
  ]);
}

function format({ devices, backends, compilers }: Inventory): string {
  return [
    ...['Devices', ...(devices.length > 0 ? devices.flatMap(deviceLines) : ['  none'])],
    ...['', 'Backends', ...backends.flatMap(availabilityLines)],
    ...['', 'Compilers', ...compilers.flatMap(availabilityLines)],
  ]
    .map(printable)
    .join('\n');
}

export function info(args: readonly string[]): number {
  if (args.includes('--help') || args.includes('-h')) {
    console.log(HELP);
    return ExitCode.Success;
  }
  const unknown = args.find((word) => word !== '--json');
  if (unknown !== undefined) {
    throw new UsageError(`info takes only --json, but got ${JSON.stringify(unknown)}.`);
  }
  const inventory = takeInventory();
  console.log(args.length > 0 ? JSON.stringify(inventory, null, 2) : format(inventory));
  return ExitCode.Success;
}
