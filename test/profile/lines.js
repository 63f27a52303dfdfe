import { readFileSync } from 'node:fs';

/** The comma-separated parts of the comment at the end of a line. */
const notesIn = (line) => /\/\/ (.*)$/.exec(line)?.[1].split(', ') ?? [];

/** For a file:line. */
export function notesAt(site) {
  const [, file, line] = /^(.*):(\d+)$/.exec(site);
  return notesIn(readFileSync(file, 'utf8').split('\n')[line - 1]);
}

/** For one program of a file in programs/. */
export function notesOf(file, title) {
  const text = readFileSync(new URL(`programs/${file}`, import.meta.url), 'utf8');
  const start = text.indexOf(`'${title}'`);
  return text.slice(start, text.indexOf('corrected', start)).split('\n').flatMap(notesIn);
}
