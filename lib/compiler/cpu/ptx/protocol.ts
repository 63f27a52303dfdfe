// What crosses between a thread that compiles and the translator.
import type { Translation, TranslationRequest } from '../../../ptx/translation.js';

export interface Question {
  readonly request: TranslationRequest;
  readonly isClang: boolean;
}

export interface Translated extends Translation {
  /** What the C++ compiler needs for this text. */
  readonly options: readonly string[];
}

/** An error would lose its code on the way, so it goes as plain data. */
export type Answer =
  | { readonly translated: Translated }
  | { readonly code: string | undefined; readonly message: string };

/** What dist/bundle/translator.js exports. */
export interface Translator {
  answer(question: Question): Answer;
}

/** The `workerData` of a worker that is started to translate. */
export const TRANSLATOR_ROLE = 'gpu-offload translator';
