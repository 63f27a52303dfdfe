// Moves matrices between memory and registers: ldmatrix, stmatrix, movmatrix, wmma.load and
// wmma.store.
import { constant, type Operand, type Routine } from '../../ir.js';
import { shr } from '../primitives.js';
import { bitsOf, type Decoders, type Statement } from '../statement.js';
import { addressAt, globalOrShared, routinesOf, WHOLE_WARP } from './routine.js';
import {
  type Fragment,
  fragmentOf,
  inRowOrder,
  itemsOf,
  registersIn,
  registerType,
  REPEATED_HALVES,
  shapeOf,
  takeSync,
  WMMA_SHAPES,
} from './tiles.js';

const routine = routinesOf('fragments');

function takeTileShape(statement: Statement): void {
  takeSync(statement);
  statement.choice('m8n8');
  statement.choice('b16');
}

/** Decodes what ldmatrix and stmatrix share. The address is operand `which`. */
function tileAccess(statement: Statement, name: string, which: number) {
  takeTileShape(statement);
  const count = Number(statement.choice('x1', 'x2', 'x4')[1]);
  const transposes = statement.flag('trans');
  const space = statement.option('shared', 'shared::cta') ? 'shared' : 'generic';
  statement.refuseOtherModifiers();
  return {
    call: routine(
      `${name}<${space === 'shared' ? 's32' : 'u64'}, ${count}, ${String(transposes)}>`,
    ),
    address: addressAt(statement, statement.location(which, space)),
    tiles: statement.items(1 - which, count),
  };
}

const { f16, tf32, f64, s4, b1 } = WMMA_SHAPES;
const ACCUMULATOR_SHAPES: typeof WMMA_SHAPES = {
  f16,
  f32: [...f16, ...tf32],
  s32: [...f16, ...s4, ...b1],
  f64,
};

interface MatrixAccess {
  readonly fragment: Fragment;
  readonly call: Routine;
  /** The address and the stride. */
  readonly operands: Operand[];
}

/** Decodes what wmma.load and wmma.store share. The address is operand `which`. */
function matrixAccess(
  statement: Statement,
  name: string,
  matrix: 'a' | 'b' | 'c',
  which: number,
): MatrixAccess {
  takeSync(statement);
  const shapes = matrix === 'c' ? ACCUMULATOR_SHAPES : WMMA_SHAPES;
  const type = statement.choice(...Object.keys(shapes));
  const fragment = fragmentOf(matrix, shapeOf(statement.choice(...shapes[type])), type);
  const { rows, columns, run, isTransposed } = fragment;
  const isColumnMajor = (statement.choice('row', 'col') === 'col') !== isTransposed;
  const space = globalOrShared(statement);
  const bits = bitsOf(type);
  if (bits < 8 && isColumnMajor) throw statement.unsupported();
  statement.refuseOtherModifiers();

  const packed = constant(isColumnMajor ? 8 * rows : 4 * run * columns);
  const stride = statement.operandCount > 2 ? statement.source(2, 'u32') : packed;
  // The routine counts in elements of a byte or more.
  const inByte = Math.max(8 / bits, 1);
  const layout = `fragments::Matrix<u${bits * inByte}, ${run / inByte}, ${String(isColumnMajor)}>`;
  return {
    fragment,
    call: routine(`${name}<${layout}, ${rows}, ${columns}>`),
    operands: [
      statement.hostAddress(which, space),
      inByte > 1 ? statement.compute(shr('u32'), stride, constant(Math.log2(inByte))) : stride,
    ],
  };
}

export const FRAGMENTS: Decoders = {
  ldmatrix(statement) {
    const { call, address, tiles } = tileAccess(statement, 'loadMatrix', 1);
    const results = tiles.map((tile) => statement.target(tile, 'b32'));
    statement.emit(call, results, [address], WHOLE_WARP);
  },
  stmatrix(statement) {
    const { call, address, tiles } = tileAccess(statement, 'storeMatrix', 0);
    const values = tiles.map((tile) => statement.source(tile, 'b32'));
    statement.emit(call, [], [address, ...values], WHOLE_WARP);
  },
  movmatrix(statement) {
    takeTileShape(statement);
    statement.choice('trans');
    const [result, tile] = [statement.target(0, 'b32'), statement.source(1, 'b32')];
    statement.emit(routine('moveMatrix'), [result], [tile], WHOLE_WARP);
  },
  'wmma.load'(statement) {
    const matrix = statement.choice('a', 'b', 'c');
    const { fragment, call, operands } = matrixAccess(statement, 'load', matrix, 1);
    const count = registersIn(fragment);
    const targets = statement
      .items(0, matrix !== 'c' && fragment.type === 'f16' ? REPEATED_HALVES : count)
      .map((item) => statement.target(item, registerType(fragment)));
    statement.emit(call, inRowOrder(fragment, targets), operands, WHOLE_WARP);
    targets.slice(count).forEach((repeat, index) => {
      statement.copy(repeat, targets[index % count]);
    });
  },
  'wmma.store'(statement) {
    statement.choice('d');
    const { fragment, call, operands } = matrixAccess(statement, 'store', 'c', 0);
    const values = itemsOf(statement, 1, fragment).map((item) =>
      statement.source(item, registerType(fragment)),
    );
    statement.emit(call, [], [...operands, ...values], WHOLE_WARP);
  },
};
