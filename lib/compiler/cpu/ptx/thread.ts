// Runs the translator off the event loop, on a worker that lasts a little longer than its work.
//
// A caller that blocks translates on its own thread instead. It loses nothing by that, and it could
// not hear of a worker's death, which only the event loop reports.
import { join } from 'node:path';
import type { Worker } from 'node:worker_threads';
import { attempt } from '../../../base/attempt.js';
import { OffloadError } from '../../../base/errors.js';
import { PACKAGE_ROOT } from '../../../base/package-root.js';
import type { Job, Steps } from '../../../base/task.js';
import { CompilerFailure } from '../../compiler-failure.js';
import {
  type Answer,
  type Question,
  type Translated,
  type Translator,
  TRANSLATOR_ROLE,
} from './protocol.js';

// These are taken at import, so that a test's fake timers do not see them.
const { setImmediate, clearImmediate, setTimeout, clearTimeout } =
  process.getBuiltinModule('node:timers');

const ENTRY = join(PACKAGE_ROOT, 'dist/bundle/translator.js');
const IDLE_MILLISECONDS = 2000;
/** V8 would reserve far more addresses for code, and ends the process if it cannot have them. */
const CODE_MEGABYTES = 16;

const OUT_OF_MEMORY: Answer = {
  code: 'ERR_OUT_OF_MEMORY',
  message: 'The PTX translator ran out of memory. Split the module into smaller ones.',
};

let current: TranslatorThread | undefined;

class TranslatorThread {
  readonly #worker: Worker;
  /** The callers, oldest first. Each gets undefined if the worker could not run. */
  readonly #waiting: ((answer: Answer | undefined) => void)[] = [];
  #idleTimer: NodeJS.Timeout | undefined;

  constructor() {
    const { Worker } = process.getBuiltinModule('node:worker_threads');
    // The program's options and NODE_OPTIONS would run its loaders and preloads there too.
    this.#worker = new Worker(ENTRY, {
      workerData: TRANSLATOR_ROLE,
      execArgv: [],
      env: {},
      resourceLimits: { codeRangeSizeMb: CODE_MEGABYTES },
    });
    this.#worker.on('message', (answer: Answer) => {
      this.#waiting.shift()?.(answer);
      if (this.#waiting.length === 0) this.#becomeIdle();
    });
    this.#worker.on('error', ({ code }: NodeJS.ErrnoException) => {
      this.#end(code === 'ERR_WORKER_OUT_OF_MEMORY' ? OUT_OF_MEMORY : undefined);
    });
    this.#worker.on('exit', () => {
      this.#end(undefined);
    });
    this.#becomeIdle();
  }

  ask(question: Question): Promise<Answer | undefined> {
    clearTimeout(this.#idleTimer);
    this.#worker.ref();
    this.#worker.postMessage(question);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  #becomeIdle(): void {
    this.#worker.unref();
    this.#idleTimer = setTimeout(() => {
      this.#end(undefined);
      void this.#worker.terminate();
    }, IDLE_MILLISECONDS).unref();
  }

  /** Gives `answer` for the question that was being worked on, and none for those behind it. */
  #end(answer: Answer | undefined): void {
    if (current === this) current = undefined;
    this.#waiting.shift()?.(answer);
    for (const resolve of this.#waiting.splice(0)) resolve(undefined);
  }
}

/** Undefined if the process may start no worker. */
const thread = (): TranslatorThread | undefined =>
  (current ??= attempt(() => new TranslatorThread()));

/** Starts the worker while `steps` run, unless their caller blocks. */
export function* whileTranslatorStarts<T>(steps: Steps<T>): Steps<T> {
  const start = setImmediate(thread).unref();
  try {
    return yield* steps;
  } finally {
    clearImmediate(start);
  }
}

function answerHere(question: Question): Answer {
  const load = process.getBuiltinModule('node:module').createRequire(ENTRY);
  return (load(ENTRY) as Translator).answer(question);
}

export function* translateOffLoop(question: Question): Steps<Translated> {
  let received: Answer | undefined;
  let done: Promise<void> | undefined;
  const askWorker = async (): Promise<void> => {
    received = await thread()?.ask(question);
  };
  const job: Job = {
    // Only a caller that awaits reads this.
    get done() {
      return (done ??= askWorker());
    },
    wait: () => undefined,
    endsWithin: () => true,
    stop: () => undefined,
    finishesAtExit: false,
  };
  yield job;
  const answer = received ?? answerHere(question);
  if ('translated' in answer) return answer.translated;
  if (answer.code !== undefined) throw new OffloadError(answer.code, answer.message);
  throw new CompilerFailure(
    `The PTX translator failed on ${question.request.label}, which is a fault in gpu-offload:\n` +
      answer.message,
  );
}
