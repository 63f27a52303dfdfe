// Strings that every thread can read, as chains of records. Zero stands for undefined.
import { words } from './heap.js';
import { Kind, type Records } from './records.js';

const enum Field {
  Next,
  Length,
  Units,
}

const UNITS_PER_RECORD = 11;

export function storeText(records: Records, text: string | undefined): number {
  if (text === undefined) return 0;
  let first = 0;
  let last = 0;
  for (let start = 0; start === 0 || start < text.length; start += UNITS_PER_RECORD) {
    const record = records.create(Kind.Text);
    const length = Math.min(UNITS_PER_RECORD, text.length - start);
    words[record + Field.Length] = length;
    for (let i = 0; i < length; i++) words[record + Field.Units + i] = text.charCodeAt(start + i);
    if (last === 0) first = record;
    else words[last + Field.Next] = record;
    last = record;
  }
  return first;
}

export function readText(first: number): string | undefined {
  if (first === 0) return undefined;
  let text = '';
  for (let record = first; record !== 0; record = words[record + Field.Next]) {
    const units = record + Field.Units;
    text += String.fromCharCode(...words.subarray(units, units + words[record + Field.Length]));
  }
  return text;
}

export function destroyText(records: Records, first: number): void {
  for (let record = first; record !== 0; record = words[record + Field.Next]) {
    records.destroy(record);
  }
}
