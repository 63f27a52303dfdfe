// Strings that every thread can read, as chains of records. Zero stands for undefined.
import { heap } from './heap.js';
import { Common, Kind, TextField } from './record-layouts.js';
import { type Records } from './records.js';

const UNITS_PER_RECORD = Common.Owner - TextField.Units;

export function storeText(records: Records, text: string | undefined): number {
  if (text === undefined) return 0;
  let first = 0;
  let last = 0;
  for (let start = 0; start === 0 || start < text.length; start += UNITS_PER_RECORD) {
    const record = records.create(Kind.Text);
    const length = Math.min(UNITS_PER_RECORD, text.length - start);
    heap.words[record + TextField.Length] = length;
    for (let i = 0; i < length; i++)
      heap.words[record + TextField.Units + i] = text.charCodeAt(start + i);
    if (last === 0) first = record;
    else heap.words[last + TextField.Next] = record;
    last = record;
  }
  return first;
}

export function readText(first: number): string | undefined {
  if (first === 0) return undefined;
  let text = '';
  for (let record = first; record !== 0; record = heap.words[record + TextField.Next]) {
    const units = record + TextField.Units;
    text += String.fromCharCode(
      ...heap.words.subarray(units, units + heap.words[record + TextField.Length]),
    );
  }
  return text;
}

export function destroyText(records: Records, first: number): void {
  for (let record = first; record !== 0; record = heap.words[record + TextField.Next]) {
    records.destroy(record);
  }
}
