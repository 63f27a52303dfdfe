import { readFileSync } from 'node:fs';

export const sample = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));

/** The sample for a GPU, and one for another. */
export function samplesFor({ properties }) {
  const names = ['gfx90a.v4.hsaco', 'gfx942.v5.hsaco', 'gfx1100.v6.hsaco'];
  const fits = (name) => name.startsWith(`${properties.architecture}.`);
  return { fit: names.find(fits), unfit: names.find((name) => !fits(name)) };
}
