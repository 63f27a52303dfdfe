// The type of a kernel's parameter, or of a part of one, in the form that a launch reads quickly.
import { innerPointerOf, knownTypeOf } from '../compiler/signatures/signature.js';
import { type DataType, scalarIn } from '../images/data-type.js';
import type { Parameter, ScalarType } from '../images/image.js';
import type { ElementType } from '../memory/element-types.js';
import { type ScalarCodec, SCALARS } from '../memory/scalars.js';

export const enum Form {
  Scalar,
  Pointer,
  Struct,
  Vector,
  Array,
  Opaque,
}

export interface Member {
  readonly name: string;
  readonly offset: number;
  readonly layout: Layout;
}

const LANE_NAMES = 'xyzw';
const UNDESCRIBED = 'is not described by its image. Register the source, or build the bundle again';

/** Every form has every field, so that the code that reads them sees one shape. */
export class Layout {
  readonly form: Form;
  /** As C++ spells it. */
  readonly name: string;
  readonly size: number;
  readonly alignment: number;
  /** A scalar has a codec. */
  codec: ScalarCodec | undefined = undefined;
  /** The one type of number that it holds, or that a pointer's target does. */
  scalar: ScalarType | undefined = undefined;
  /** A struct's fields, or a vector's lanes. */
  members: readonly Member[] = [];
  /** The element of an array or a vector, or a pointer's target where that is known. */
  inner: Layout | undefined = undefined;
  length = 0;
  /** Why an opaque type takes only bytes. */
  reason = '';
  /** A pointer to const. */
  isReadOnly = false;
  /** The address bits that a pointer must have clear. */
  alignmentMask = 0;
  /** The last element type that a pointer accepted. */
  accepted: ElementType | undefined = undefined;
  #membersByName: Map<string, Member> | undefined;

  constructor(form: Form, { name, size, alignment }: Pick<Layout, 'name' | 'size' | 'alignment'>) {
    this.form = form;
    this.name = name;
    this.size = size;
    this.alignment = alignment;
  }

  member(name: string): Member | undefined {
    this.#membersByName ??= new Map(this.members.map((member) => [member.name, member]));
    return this.#membersByName.get(name);
  }
}

function setScalar(layout: Layout, scalar: ScalarType): Layout {
  layout.scalar = scalar;
  layout.codec = SCALARS[scalar];
  return layout;
}

function setLanes(layout: Layout, scalar: ScalarType, lanes: number): Layout {
  const { size } = SCALARS[scalar];
  const lane = setScalar(new Layout(Form.Scalar, { name: scalar, size, alignment: size }), scalar);
  layout.scalar = scalar;
  layout.inner = lane;
  layout.length = lanes;
  layout.members = Array.from(LANE_NAMES.slice(0, lanes), (name, index) => {
    return { name, offset: index * size, layout: lane };
  });
  return layout;
}

const FORMS = {
  scalar: Form.Scalar,
  pointer: Form.Pointer,
  struct: Form.Struct,
  vector: Form.Vector,
  array: Form.Array,
  opaque: Form.Opaque,
} as const;

const resolved = new WeakMap<readonly DataType[], readonly Layout[]>();

/** Gives a layout for each of a manifest's types. */
export function layoutsOf(types: readonly DataType[]): readonly Layout[] {
  const known = resolved.get(types);
  if (known !== undefined) return known;
  // They are made first and joined afterwards, since a struct may point to its own type.
  const layouts = types.map((type) => new Layout(FORMS[type.kind], type));
  for (const [index, type] of types.entries()) {
    const layout = layouts[index];
    if (type.kind === 'scalar') setScalar(layout, type.scalar);
    else if (type.kind === 'vector') setLanes(layout, type.scalar, type.lanes);
    else if (type.kind === 'opaque') layout.reason = type.reason;
    else if (type.kind === 'struct') {
      layout.members = type.fields.map(({ name, offset, type }) => {
        return { name, offset, layout: layouts[type] };
      });
    } else if (type.kind === 'array') {
      layout.inner = layouts[type.element];
      layout.length = type.length;
      layout.scalar = scalarIn(type, types);
    } else {
      layout.isReadOnly = type.readOnly;
      if (type.target === undefined) continue;
      layout.inner = layouts[type.target];
      layout.alignmentMask = layout.inner.alignment - 1;
      layout.scalar = scalarIn(types[type.target], types);
    }
  }
  resolved.set(types, layouts);
  return layouts;
}

/** `types` is the list in the kernel's manifest. */
export function layoutOfParameter(parameter: Parameter, types: readonly DataType[] = []): Layout {
  const { kind, type: name, size, alignment, scalar, dataType } = parameter;
  const alignmentMask = (parameter.targetAlignment ?? 1) - 1;
  if (dataType !== undefined) {
    const described = layoutsOf(types)[dataType];
    // The parameter knows this even of a target whose layout could not be learned.
    described.alignmentMask |= alignmentMask;
    return described;
  }
  const create = (form: Form): Layout => new Layout(form, { name, size, alignment });
  if (kind === 'scalar' && scalar) return setScalar(create(Form.Scalar), scalar);
  if (kind !== 'pointer') {
    const known = knownTypeOf(name);
    const lanes = known?.isVector && known.size === size ? size / SCALARS[known.scalar].size : 0;
    if (known && lanes) return setLanes(create(Form.Vector), known.scalar, lanes);
    return Object.assign(create(Form.Opaque), { reason: UNDESCRIBED });
  }
  const pointer = create(Form.Pointer);
  pointer.scalar = scalar;
  pointer.isReadOnly = parameter.readOnly ?? false;
  pointer.alignmentMask = alignmentMask;
  const target = innerPointerOf(name);
  if (target !== undefined) pointer.inner = layoutOfParameter(target);
  else if (!scalar && !/\bvoid\b/.test(name)) pointer.reason = UNDESCRIBED;
  return pointer;
}

/** Says where `part` lies in a value of type `whole`, as in '.box.low[1]'. */
export function pathTo(whole: Layout, part: Layout, offset: number): string {
  if (whole === part && offset === 0) return '';
  if (whole.form === Form.Struct) {
    const member = whole.members.findLast((each) => each.offset <= offset);
    return member ? `.${member.name}${pathTo(member.layout, part, offset - member.offset)}` : '';
  }
  const isList = whole.form === Form.Array || whole.form === Form.Vector;
  return isList ? pathInList(whole.inner as Layout, part, offset) : '';
}

/** The same for elements that lie side by side. */
export function pathInList(element: Layout, part: Layout, offset: number): string {
  const index = Math.floor(offset / element.size);
  return `[${index}]${pathTo(element, part, offset - index * element.size)}`;
}
