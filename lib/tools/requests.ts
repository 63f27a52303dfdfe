// Which of the package's own tools the environment asks for. Their code is loaded only then.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { warn } from '../base/errors.js';
import { PACKAGE_ROOT } from '../base/package-root.js';
import { profileAtImport } from './running-profile.js';

const CHECK = process.env.OFFLOAD_CHECK ?? '';
export const IS_STRICT = CHECK === 'strict';
export const IS_CHECKING = CHECK === '1' || IS_STRICT;

export interface Requests {
  readonly logs: boolean;
  readonly checks: boolean;
  readonly sharedProfile: unknown;
}

/** The package's entry calls this. It must not await, or `require` could not load the package. */
export function attachRequestedTools(): void {
  if (!['', '0', '1', 'strict'].includes(CHECK)) {
    warn(
      'ERR_INVALID_ARGUMENT',
      'OFFLOAD_CHECK must be 1, strict or 0, so nothing is being checked.',
    );
  }
  const { debuglog } = process.getBuiltinModule('node:util');
  const requests: Requests = {
    logs: debuglog('gpu-offload').enabled,
    checks: IS_CHECKING,
    sharedProfile: profileAtImport(),
  };
  if (!Object.values(requests).some(Boolean)) return;
  const tools = createRequire(import.meta.url)(join(PACKAGE_ROOT, 'dist/bundle/requested.js')) as {
    attachRequested(requests: Requests): void;
  };
  tools.attachRequested(requests);
}
