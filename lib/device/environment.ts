// The environment variables that say which devices there are.
import { invalidArgument } from '../native/errors.js';

const MOST_CPU_DEVICES = 64;
const UNITS = ['', 'K', 'M', 'G', 'T'];

/** An empty one counts as unset. */
export function variable(name: string): string | undefined {
  const value = process.env[name]?.trim();
  return value === '' ? undefined : value;
}

export function cpuDeviceCount(): number {
  const text = variable('OFFLOAD_CPU_DEVICES') ?? '1';
  if (/^\d+$/.test(text) && Number(text) <= MOST_CPU_DEVICES) return Number(text);
  throw invalidArgument(
    'OFFLOAD_CPU_DEVICES',
    `a whole number from 0 to ${MOST_CPU_DEVICES}`,
    text,
  );
}

/** Bytes for each CPU device, or zero for the machine's memory. */
export function cpuMemoryLimit(): number {
  const text = variable('OFFLOAD_CPU_MEMORY');
  if (text === undefined) return 0;
  const match = /^(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?$/i.exec(text);
  const unit = UNITS.indexOf(match?.at(2)?.toUpperCase() ?? '');
  const bytes = Math.floor(Number(match?.[1]) * 1024 ** unit);
  if (Number.isSafeInteger(bytes) && bytes > 0) return bytes;
  throw invalidArgument('OFFLOAD_CPU_MEMORY', 'a size in bytes, such as 67108864, 64M or 2G', text);
}
