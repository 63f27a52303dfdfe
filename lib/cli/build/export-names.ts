// Gives each kernel and struct of a typed module an identifier of its own.

export class ExportNames {
  /** One for each kernel, in order. A kernel whose name is an identifier keeps it. */
  readonly kernels: readonly string[];
  readonly #taken: Set<string>;

  constructor(kernels: readonly string[]) {
    this.#taken = new Set(kernels);
    this.kernels = kernels.map((name) => (stemOf(name) === name ? name : this.add(name)));
  }

  add(name: string): string {
    const stem = stemOf(name);
    let unique = stem;
    for (let count = 2; this.#taken.has(unique); count++) unique = `${stem}_${count}`;
    this.#taken.add(unique);
    return unique;
  }
}

/** 'ns::scale<float, 3>' is ns_scale_float_3. */
function stemOf(name: string): string {
  // Signs and stars are spelled out. Numbering `k<1>` and `k<-1>` instead would make their names
  // depend on which other kernels were built.
  const words = name.replaceAll('-', ' minus ').replaceAll('*', ' pointer ');
  return words.match(/[\p{ID_Continue}$]+/gu)?.join('_') ?? '';
}
