// Prints the addon's C++ sources: the one list that binding.gyp and CMakeLists.txt both read.
import { readdirSync } from 'node:fs';

const files = readdirSync(new URL('../native', import.meta.url), { recursive: true });
for (const file of files.filter((name) => name.endsWith('.cc')).sort()) {
  console.log(`native/${file}`);
}
