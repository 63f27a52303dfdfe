// The entry of dist/bundle/translator.js, which holds all of lib/ptx. No other file imports it, so
// a program that translates nothing never loads the translator.
import { parentPort, workerData } from 'node:worker_threads';
import { OffloadError } from '../../../base/errors.js';
import { compilerOptions } from '../../../ptx/options.js';
import { translate } from '../../../ptx/translate.js';
import { type Answer, type Question, TRANSLATOR_ROLE } from './protocol.js';

export function answer({ request, isClang }: Question): Answer {
  try {
    return { translated: { ...translate(request), options: compilerOptions(isClang) } };
  } catch (error) {
    if (error instanceof OffloadError) return { code: error.code, message: error.message };
    return { code: undefined, message: (error as Error).stack ?? String(error) };
  }
}

if (workerData === TRANSLATOR_ROLE) {
  parentPort?.on('message', (question: Question) => {
    parentPort?.postMessage(answer(question));
  });
}
