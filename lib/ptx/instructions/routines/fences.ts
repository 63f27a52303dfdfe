// membar, fence and nanosleep.
import type { Decoders, Statement } from '../statement.js';
import { routinesOf, SCOPES, SHARED_SPACES } from './routine.js';

const routine = routinesOf('fences');

function emit(statement: Statement, name: string): void {
  statement.emit(routine(name, { pauses: true }), [], []);
}

/** Copies are done at once and through the same addresses, so all proxies see the same memory. */
function proxyFence(statement: Statement): void {
  if (statement.choice('alias', 'async') === 'async') statement.option('global', ...SHARED_SPACES);
  emit(statement, 'inBlock');
}

export const FENCES: Decoders = {
  membar(statement) {
    emit(statement, statement.choice('cta', 'gl', 'sys') === 'cta' ? 'inBlock' : 'sequential');
  },
  fence(statement) {
    statement.option(
      'mbarrier_init',
      'sync_restrict::shared::cta',
      'sync_restrict::shared::cluster',
    );
    const semantics = statement.option('sc', 'acq_rel', 'acquire', 'release');
    const scope = statement.choice(...SCOPES);
    if (scope === 'cta' || scope === 'cluster') emit(statement, 'inBlock');
    else emit(statement, semantics === 'sc' ? 'sequential' : 'acquireAndRelease');
  },
  'membar.proxy': proxyFence,
  'fence.proxy': proxyFence,
  nanosleep(statement) {
    statement.source(0, statement.choice('u32'));
    emit(statement, 'pause');
  },
};
