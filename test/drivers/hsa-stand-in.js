// Puts AMD's real libraries on the kernel-driver stand-in. kfd/README.md says how it works.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const built = (path) => fileURLToPath(new URL(`../../build-dev/${path}`, import.meta.url));

export const rocm = {
  folder: built('vendor/rocm'),
  packages: 'hip-runtime-amd=6.3.3 rocm-comgr=6.3.3 rocr-runtime=6.3.3',
};

export const onAmdStandIn = process.env.STAND_IN_TOPOLOGY !== undefined;

/** For a new process. Node's own libstdc++ may be too old for these builds. */
export const amdStandInEnv = Object.freeze({
  LD_PRELOAD: `${join(rocm.folder, 'lib/libstdc++.so.6')} ${built('drivers/libkfd.so')}`,
  STAND_IN_TOPOLOGY: built('drivers/topology'),
  OFFLOAD_HSA_LIBRARY: built('drivers/librocr-spy.so'),
  OFFLOAD_HIPRTC_LIBRARY: built('drivers/libhiprtc-and-host.so'),
});

/** What the backend holds of ROCr's, and how many `requests` for such things it has made. */
export function counts() {
  const spy = { exports: {} };
  process.dlopen(spy, amdStandInEnv.OFFLOAD_HSA_LIBRARY);
  return spy.exports();
}

// kfd/driver/machine.h has the same GPUs.
const GPUS = [
  { gfx_target_version: 90402, wave_front_size: 64, device_id: 0x74a1 },
  { gfx_target_version: 110000, wave_front_size: 32, device_id: 0x744c },
];
const GPU = {
  simd_count: 16,
  simd_per_cu: 2,
  simd_id_base: 0x80001000,
  max_waves_per_simd: 16,
  array_count: 2,
  simd_arrays_per_engine: 1,
  cu_per_simd_array: 4,
  max_slots_scratch_cu: 32,
  lds_size_in_kb: 64,
  vendor_id: 0x1002,
  num_sdma_engines: 2,
  num_sdma_queues_per_engine: 6,
  num_cp_queues: 8,
  num_xcc: 1,
  max_engine_clk_fcompute: 2000,
  fw_version: 2000,
  sdma_fw_version: 20,
  capability: 0x2000, // doorbells of 64 bits
};

/** Writes what the driver would show under /sys: one CPU, with each GPU on PCIe. */
export function writeTopology() {
  const write = (path, contents) => {
    const file = join(amdStandInEnv.STAND_IN_TOPOLOGY, path);
    const lines = typeof contents === 'object' ? Object.entries(contents) : [[contents]];
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, lines.map((words) => `${words.join(' ')}\n`).join(''));
  };
  const writeNode = (node, gpuId, properties, memory, neighbours) => {
    const sizes = { mem_banks_count: 1, caches_count: 0, io_links_count: neighbours.length };
    write(`nodes/${node}/gpu_id`, gpuId);
    write(`nodes/${node}/properties`, { ...properties, ...sizes });
    write(`nodes/${node}/mem_banks/0/properties`, { ...memory, width: 64, mem_clk_max: 1000 });
    for (const [index, other] of neighbours.entries()) {
      const link = { type: 2, node_from: node, node_to: other, weight: 20, flags: 1 };
      write(`nodes/${node}/io_links/${index}/properties`, link);
    }
  };
  write('generation_id', 1);
  write('system_properties', { platform_oem: 0, platform_id: 0, platform_rev: 0 });
  writeNode(0, 0, { cpu_cores_count: 1 }, { heap_type: 0, size_in_bytes: 2 ** 33 }, [1, 2]);
  for (const [index, model] of GPUS.entries()) {
    const place = { drm_render_minor: 128 + index, location_id: 256 * (index + 1) };
    const memory = { heap_type: 1, size_in_bytes: 2 ** 32 };
    writeNode(index + 1, 1000 + index, { ...GPU, ...model, ...place }, memory, [0]);
  }
}
