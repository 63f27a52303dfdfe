// First, so that a system it cannot run on is refused before anything else can fail there.
import './native/addon.js';
import { attachRequestedTools } from './tools/requests.js';

attachRequestedTools();

export { getBackends, getDevice, getDevices } from './device/devices.js';
export { openShared } from './device/open-shared.js';
export { registerModule } from './modules/module.js';
export { alloc, from, release, to, tofrom } from './mapping/clause.js';
export { type ErrorCode, OffloadError } from './base/errors.js';
export { attachTool } from './tools/tools.js';
export type {
  AllocateOptions,
  Argument,
  ArrayType,
  ByValue,
  CapturedCommands,
  Clause,
  ClauseOptions,
  ClauseOutcome,
  Commands,
  CompileOptions,
  CopyOptions,
  Device,
  DeviceArray,
  DeviceKind,
  DeviceProperties,
  DeviceStats,
  Dim,
  Graph,
  Kernel,
  KernelArray,
  MappingInfo,
  Module,
  ModuleOptions,
  Operation,
  Queue,
  QueueEvent,
  QueueOptions,
  Shape,
  Struct,
  StructField,
  SharedArray,
  Tool,
  Unpacked,
  UnpacksAs,
  View,
} from './types.js';
