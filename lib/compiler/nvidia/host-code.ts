// Tells whether a source was written for nvcc, with code for the host beside its kernels.
import type { Source } from '../compiler.js';
import { headersOf } from '../source/headers.js';
import { rewriteCode, withoutComments } from '../source/lexer.js';

/** A launch, a main function, or a call of the runtime, the driver or a library such as cuBLAS. */
const HOST_CODE =
  /<<<|\bmain\s*\(|\bcu(?:da|blas|fft|sparse|dnn)?[A-Z]\w*\s*[(<]|\b__host__\b(?!\s*__device__)(?<!__device__\s*__host__)/;
/** cuComplex.h has such names for kernels. */
const COMPLEX_FUNCTION = /\bcuC(?:real|imag|add|sub|mul|div|abs|fma|onj|omplex)\w*/g;
const HOST_HEADER =
  /#\s*include\s*<(?:[iof]?s?stream|iostream|iomanip|vector|string|map|unordered_map|set|memory|chrono|random|thread|mutex|stdexcept|ctime|time\.h|unistd\.h|sys\/\w+\.h|thrust\/\w+_vector\.h)>/;

export function holdsHostCode(source: Source): boolean {
  return [source.text, ...headersOf(source).values()].map(withoutComments).some((text) => {
    let isFound = HOST_HEADER.test(text);
    rewriteCode(text, (code) => {
      isFound ||= HOST_CODE.test(code.replace(COMPLEX_FUNCTION, ''));
      return '';
    });
    return isFound;
  });
}
