// Gives the C++ of a translation the lines of the user's source, for a debugger.
import { basename } from 'node:path';
import type { Source } from '../../compiler.js';
import { headersOf } from '../../source/headers.js';

/** The translator knows the user's files only by their last names. This gives their paths. */
export function pathsByName(source: Source): Map<string, string> {
  return new Map([
    ...Array.from(headersOf(source).keys(), (path) => [basename(path), path] as const),
    [basename(source.fileName), source.listing ?? source.fileName],
  ]);
}

/** Replaces the marks that `marksPlaces` asks the translator for. */
export function withSourceLines(text: string, paths: ReadonlyMap<string, string>): string {
  let directive: string | undefined;
  const lines = text.split('\n').flatMap((line, index) => {
    if (!line.startsWith('//@')) return directive === undefined ? [line] : [directive, line];
    const places = (JSON.parse(line.slice(3)) as string).split(', inlined at ');
    directive = places.map((place) => directiveFor(place, paths)).find(Boolean);
    return directive === undefined ? [`#line ${String(index + 2)} "<translation>"`] : [];
  });
  return lines.join('\n');
}

function directiveFor(place: string, paths: ReadonlyMap<string, string>): string | undefined {
  const [, name = '', line] = /^(.*):(\d+)$/.exec(place) ?? [];
  const path = paths.get(name);
  return path === undefined ? undefined : `#line ${line} ${JSON.stringify(path)}`;
}
