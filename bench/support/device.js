import { getDevice, registerModule } from 'gpu-offload';

/** The targets are set for the CPU device. */
export const device = getDevice(process.env.OFFLOAD_DEVICE || 'cpu');
export const OURS = `gpu-offload on ${device.id}`;

/** The kernel of that name in kernels/<name>.cu. */
export function kernelNamed(name) {
  return registerModule({ file: new URL(`../kernels/${name}.cu`, import.meta.url) }).kernel(name);
}
