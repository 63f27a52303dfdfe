// mma and wmma.mma.
import { bitsOf, type Decoders, type Statement } from '../statement.js';
import { routinesOf, WHOLE_WARP } from './routine.js';
import {
  type Fragment,
  fragmentOf,
  inRowOrder,
  isWide,
  itemsOf,
  registersIn,
  registerType,
  REPEATED_HALVES,
  type Shape,
  shapeOf,
  takeSync,
  WMMA_SHAPES,
} from './tiles.js';

const routine = routinesOf('products');

/** The types that A and B may have together, those that C and D then may, and mma's shapes. */
const FAMILIES = [
  { factors: ['f16'], sums: ['f16', 'f32'], shapes: ['m8n8k4', 'm16n8k8', 'm16n8k16'] },
  { factors: ['bf16'], sums: ['f32'], shapes: ['m16n8k8', 'm16n8k16'] },
  { factors: ['tf32'], sums: ['f32'], shapes: ['m16n8k4', 'm16n8k8'] },
  { factors: ['e4m3', 'e5m2'], sums: ['f16', 'f32'], shapes: ['m16n8k16', 'm16n8k32'] },
  { factors: ['f64'], sums: ['f64'], shapes: ['m8n8k4', 'm16n8k4', 'm16n8k8', 'm16n8k16'] },
  { factors: ['s8', 'u8'], sums: ['s32'], shapes: ['m8n8k16', 'm16n8k16', 'm16n8k32'] },
  { factors: ['s4', 'u4'], sums: ['s32'], shapes: ['m8n8k32', 'm16n8k32', 'm16n8k64'] },
  { factors: ['b1'], sums: ['s32'], shapes: ['m8n8k128', 'm16n8k128', 'm16n8k256'] },
];

const ALL_TYPES = FAMILIES.flatMap(({ factors, sums }) => [...factors, ...sums]);

const ROUNDINGS = { rn: 'kNearest', rz: 'kTowardZero', rm: 'kDown', rp: 'kUp' };

type Types = Readonly<Record<'a' | 'b' | 'c' | 'd', string>>;

/** Takes the types of D, A, B and C. With `halvesAreImplied`, those of A and B may be missing. */
function takeTypes(statement: Statement, halvesAreImplied: boolean) {
  const listed = [0, 1, 2, 3].flatMap(() => statement.option(...ALL_TYPES) ?? []);
  if (halvesAreImplied && listed.length === 2) listed.splice(1, 0, 'f16', 'f16');
  const [d, a, b, c] = listed;
  const family = FAMILIES.find(
    ({ factors, sums }) =>
      factors.includes(a) && factors.includes(b) && sums.includes(c) && sums.includes(d),
  );
  if (family === undefined) throw statement.unsupported();
  return { types: { a, b, c, d }, family };
}

/** The C++ class that reads and writes each type's elements. */
const FORMATS: Readonly<Record<string, string>> = {
  f16: 'Packed<F16>',
  bf16: 'Packed<Bf16>',
  e4m3: 'Packed<E4m3>',
  e5m2: 'Packed<E5m2>',
  tf32: 'Single<13>',
  f32: 'Single<0>',
  s4: 'Integer<s32, 4>',
  u4: 'Integer<u32, 4>',
  s8: 'Integer<s32, 8>',
  u8: 'Integer<u32, 8>',
  s32: 'Integer<s32, 32>',
};

const formatOf = (type: string): string => `products::${FORMATS[type]}`;

/** Takes the modifiers that change the arithmetic, and names the routine, less its sizes. */
function takeArithmetic(statement: Statement, { a, b, c, d }: Types): string {
  if (a === 'f64') {
    const rounding = statement.option('rn', 'rz', 'rm', 'rp') ?? 'rn';
    return `multiplyWords<products::Fused<${ROUNDINGS[rounding]}>`;
  }
  if (a === 'b1') {
    statement.choice('popc');
    return `multiplyWords<products::BitCount<${String(statement.choice('and', 'xor') === 'xor')}>`;
  }
  const result = d === 's32' && statement.flag('satfinite') ? 'products::Saturated' : formatOf(d);
  return `multiply<${[a, b, c].map(formatOf).join(', ')}, ${result}`;
}

function emitProduct(statement: Statement, shape: Shape, types: Types, repeats: boolean): void {
  const factorOf = (matrix: 'a' | 'b', which: number) => ({
    fragment: fragmentOf(matrix, shape, types[matrix]),
    which,
  });
  const factors = [factorOf('a', 1), factorOf('b', 2)];
  if (isWide(shape)) factors.reverse();
  const [left, right] = factors.map(({ fragment }) => fragment);
  const arithmetic = takeArithmetic(statement, { ...types, a: left.type, b: right.type });
  statement.refuseOtherModifiers();

  const [c, d] = [types.c, types.d].map((type) => fragmentOf('c', shape, type));
  const read = (which: number, fragment: Fragment, count = registersIn(fragment)) =>
    inRowOrder(fragment, statement.items(which, count)).map((item) =>
      statement.source(item, registerType(fragment)),
    );
  const values = factors.flatMap(({ which, fragment }) =>
    read(which, fragment, repeats ? REPEATED_HALVES : undefined),
  );
  statement.emit(
    routine(`${arithmetic}, ${left.rows}, ${right.rows}, ${left.columns}>`),
    itemsOf(statement, 0, d).map((item) => statement.target(item, registerType(d))),
    [...values, ...read(3, c)],
    WHOLE_WARP,
  );
}

/** The first tensor cores' shape, in which the warp does four products with a layout of their own. */
function emitFourProducts(statement: Statement, { c, d }: Types, layouts: string[]): void {
  statement.refuseOtherModifiers();
  // Each lane has four elements of A and of B, and eight of C and of D.
  const itemsAt = (which: number, elements: number, type: string) =>
    statement.items(which, (elements * bitsOf(type)) / 32);
  const typeOf = (type: string): string => (type === 'f32' ? type : 'b32');
  const read = (which: number, elements: number, type: string) =>
    itemsAt(which, elements, type).map((item) => statement.source(item, typeOf(type)));
  const runsAlongK = [layouts[0] === 'row', layouts[1] === 'col'];
  statement.emit(
    routine(`multiplyFour<${[formatOf(c), formatOf(d), ...runsAlongK].join(', ')}>`),
    itemsAt(0, 8, d).map((item) => statement.target(item, typeOf(d))),
    [...read(1, 4, 'f16'), ...read(2, 4, 'f16'), ...read(3, 8, c)],
    WHOLE_WARP,
  );
}

const takeLayouts = (statement: Statement): string[] =>
  [0, 1].map(() => statement.choice('row', 'col'));

export const PRODUCTS: Decoders = {
  mma(statement) {
    takeSync(statement);
    const { types, family } = takeTypes(statement, false);
    const shape = statement.choice(...family.shapes);
    const layouts = takeLayouts(statement);
    if (shape === 'm8n8k4' && types.a === 'f16') emitFourProducts(statement, types, layouts);
    else if (layouts.join() === 'row,col') emitProduct(statement, shapeOf(shape), types, false);
    else throw statement.unsupported();
  },
  'wmma.mma'(statement) {
    takeSync(statement);
    const { types } = takeTypes(statement, true);
    if (!(types.a in WMMA_SHAPES)) throw statement.unsupported();
    const shape = shapeOf(statement.choice(...WMMA_SHAPES[types.a]));
    // A fragment is the same whichever way its matrix lay in memory.
    takeLayouts(statement);
    emitProduct(statement, shape, types, types.a === 'f16');
  },
};
