// The long run of `npm run soak -- --engines N`.
import { areInstalled, NVRTC } from '../../support/nvidia-compilers.js';
import { compareEngines, interpreter, vectorCode, WIDTHS } from './compare.js';
import { generateKernel } from './generate.js';

const PER_MODULE = 400;

/** Compiling is most of the cost, so only some modules are optimised, or built a second time. */
function buildsFor(firstSeed) {
  const turn = Math.floor(firstSeed / PER_MODULE);
  const flags = [turn % 10 === 9 ? '-O2' : '-O0', ...WIDTHS[turn % WIDTHS.length]];
  return [vectorCode(...flags), ...(turn % 4 === 1 ? [interpreter(...flags)] : [])];
}

/** Prints each kernel that differs, and throws at the end if there was one. */
export async function soakEngines(firstSeed, count) {
  if (areInstalled()) process.env.OFFLOAD_NVRTC_LIBRARY ??= NVRTC;
  const paths = {};
  let [differing, interpreted] = [0, 0];
  for (let done = 0; done < count;) {
    const [first, length] = [firstSeed + done, Math.min(PER_MODULE, count - done)];
    const kernels = Array.from({ length }, (_, offset) => generateKernel(first + offset));
    const builds = buildsFor(first);
    const result = await compareEngines(kernels, builds).catch((cause) => {
      throw new Error(`The ${length} kernels from seed ${first} did not build.`, { cause });
    });
    for (const report of result.differences) console.log(`${report}\n`);
    for (const { name } of result.paths) paths[name] = (paths[name] ?? 0) + 1;
    differing += result.differences.length;
    if (builds.length > 1) interpreted += length;
    done += length;
    console.log(
      `${done - differing} of ${done} kernels agree, on the paths ${JSON.stringify(paths)}; ` +
        `${interpreted} were also built for the interpreter alone`,
    );
  }
  if (differing > 0) throw new Error(`${differing} kernels differ between the engines.`);
}
