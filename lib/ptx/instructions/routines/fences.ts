// membar, fence and nanosleep.
import type { Decoders, Statement } from '../statement.js';
import { routinesOf, SCOPES, SHARED_SPACES } from './routine.js';

const routine = routinesOf('fences');

function emit(statement: Statement, name: string): void {
  statement.emit(routine(name, { pauses: true }), [], []);
}

function threadFence(statement: Statement): void {
  statement.option('mbarrier_init', 'sync_restrict::shared::cta', 'sync_restrict::shared::cluster');
  const semantics = statement.option('sc', 'acq_rel', 'acquire', 'release');
  const scope = statement.choice(...SCOPES);
  if (scope === 'cta' || scope === 'cluster') emit(statement, 'inBlock');
  else emit(statement, semantics === 'sc' ? 'sequential' : 'acquireAndRelease');
}

/** Copies are done at once and through the same addresses, so all proxies see the same memory. */
function proxyFence(statement: Statement): void {
  const proxy = statement.choice('alias', 'async', 'async::generic');
  if (proxy === 'async') statement.option('global', ...SHARED_SPACES);
  if (proxy === 'async::generic') threadFence(statement);
  else emit(statement, 'inBlock');
}

export const FENCES: Decoders = {
  membar(statement) {
    emit(statement, statement.choice('cta', 'gl', 'sys') === 'cta' ? 'inBlock' : 'sequential');
  },
  fence: threadFence,
  'membar.proxy': proxyFence,
  'fence.proxy': proxyFence,
  nanosleep(statement) {
    statement.source(0, statement.choice('u32'));
    emit(statement, 'pause');
  },
};
