// Reads the findings that the comments in ./kernels ask for. kernels/all.cu describes them.
import { readdirSync, readFileSync } from 'node:fs';

const FOLDER = new URL('kernels/', import.meta.url);

/** A line belongs to the kernel that it is in, or else to the next. */
function marksIn(file) {
  const lines = readFileSync(new URL(file, FOLDER), 'utf8').split('\n');
  const kernels = [];
  let [name, places] = [undefined, new Map()];
  for (const [index, line] of lines.entries()) {
    name ??= /^__global__ void (\w+)/.exec(line)?.[1];
    for (const mark of /; +\/\/ <- (.*)/.exec(line)?.[1].split('; ') ?? []) {
      places.set(mark, [...(places.get(mark) ?? []), `${file}:${index + 1}`]);
    }
    if (name === undefined || line !== '}') continue;
    const findings = Array.from(places, ([mark, lines]) => {
      const [kind, array = ''] = mark.replace(/ \(\d\)$/, '').split(': ');
      return { kind, array, lines };
    });
    kernels.push([name, findings]);
    [name, places] = [undefined, new Map()];
  }
  return kernels;
}

/** For each kernel, its findings as `{ kind, array, lines }`. */
export const marks = Object.fromEntries(readdirSync(FOLDER).flatMap(marksIn));
