// What the translator takes and gives. Both are plain data, since they cross between threads.
import type { KernelEntry, Manifest } from '../images/image.js';

export interface TranslationRequest {
  readonly ptx: string;
  /** Names the PTX in errors. */
  readonly label: string;
  /** The kernels to translate, each with its symbol in the PTX and its name for faults. */
  readonly kernels: readonly { readonly name: string; readonly symbol: string }[];
  /** The size of the processor's vectors. 32 needs AVX2 and FMA, and 64 AVX-512 F, BW, DQ and VL. */
  readonly vectorBytes: 16 | 32 | 64;
  /** Leaves out the fast code, so that tests can compare it with the interpreter. */
  readonly onlyInterpreted?: boolean;
  /** The code must feed the checker. */
  readonly isChecked?: boolean;
  /** Puts a line of `//@` and a place, as JSON, before the vector code of each instruction. */
  readonly marksPlaces?: boolean;
  /** The passes after which to print each kernel. 'all' stands for every one. */
  readonly dumps?: readonly string[];
}

export interface TranslatedKernel extends Pick<KernelEntry, 'symbol' | 'path' | 'refusal'> {
  /** Where the kernel expects each argument. */
  readonly layout: readonly { readonly offset: number; readonly size: number }[];
}

export interface Translation {
  /** C++ that includes files of prelude/ptx by their bare names. */
  readonly text: string;
  /** One for each kernel of the request. Its symbol is the one that the C++ exports. */
  readonly kernels: readonly TranslatedKernel[];
  /** Each global and constant variable. Its name is its symbol in the PTX. */
  readonly variables: Manifest['variables'];
  readonly dump: string;
}
