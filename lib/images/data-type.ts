// The C++ types in a kernel's structs, as its compiler laid them out. Bundles store them as JSON, so
// their fields and meanings must last. One type names another by its index in the manifest's list.

/** 'char' is plain char; `signed char` and `unsigned char` are int8 and uint8. */
export type ScalarType =
  | 'bool'
  | 'char'
  | 'int8'
  | 'uint8'
  | 'int16'
  | 'uint16'
  | 'int32'
  | 'uint32'
  | 'int64'
  | 'uint64'
  | 'float16'
  | 'bfloat16'
  | 'float32'
  | 'float64';

export interface Field {
  readonly name: string;
  readonly type: number;
  readonly offset: number;
}

interface Sized {
  /** As C++ spells it: 'geo::Box', 'float[3]' or 'const float*'. */
  readonly name: string;
  /** An incomplete type has a size of 0, and an alignment of 1. */
  readonly size: number;
  readonly alignment: number;
}

export type DataType = Sized &
  (
    | /** An enum is the scalar under it. */ {
        readonly kind: 'scalar';
        readonly scalar: ScalarType;
      }
      /** One of CUDA's, such as float3, dim3 or __half2. Its lanes are x, y, z and w, side by side. */
    | { readonly kind: 'vector'; readonly scalar: ScalarType; readonly lanes: number }
    | { readonly kind: 'array'; readonly element: number; readonly length: number }
    /** A pointer to void has no target. */
    | { readonly kind: 'pointer'; readonly target?: number; readonly readOnly: boolean }
    /** The fields include those of its bases, in order of offset. `aliases` are its typedefs. */
    | {
        readonly kind: 'struct';
        readonly fields: readonly Field[];
        readonly aliases?: readonly string[];
      }
    /** It can be given only as bytes. `reason` follows its name: 'has the bit-field flags'. */
    | { readonly kind: 'opaque'; readonly reason: string; readonly aliases?: readonly string[] }
  );

/** The one type of number in a scalar, a vector or an array of them. */
export function scalarIn(
  type: DataType | undefined,
  types: readonly DataType[],
): ScalarType | undefined {
  while (type?.kind === 'array') type = types[type.element];
  return type?.kind === 'scalar' || type?.kind === 'vector' ? type.scalar : undefined;
}
