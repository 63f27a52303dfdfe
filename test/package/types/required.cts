// eslint-disable-next-line @typescript-eslint/no-require-imports
import offload = require('gpu-offload');

export const device: offload.Device = offload.getDevice();
// @ts-expect-error a selector is a string
offload.getDevice(0);
