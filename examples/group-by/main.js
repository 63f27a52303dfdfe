// Groups an Apache Arrow table by one column, and totals another. With no file, it makes up sales.
// node examples/group-by/main.js [table.arrow key value]
import { readFileSync } from 'node:fs';
import * as arrow from 'apache-arrow';
import { getDevice } from 'gpu-offload';
import { groupBy } from './group-by.js';

const { DataType, Precision } = arrow;
const MOST_PRINTED = 20;

function fail(message, status = 1) {
  console.error(message);
  process.exit(status);
}

function madeUpSales(length) {
  const cities = ['Accra', 'Bergen', 'Cusco', 'Delhi', 'Esbjerg', 'Fukuoka'];
  const city = Array.from({ length }, (_, row) => cities[((row * row) % 1009) % cities.length]);
  const cents = Array.from({ length }, (_, row) => (row % 97 === 0 ? null : (row * 7919) % 50_021));
  return new arrow.Table({
    city: arrow.vectorFromArray(city),
    cents: arrow.vectorFromArray(cents, new arrow.Int32()),
  });
}

function readTable(path) {
  try {
    return arrow.tableFromIPC(readFileSync(path));
  } catch ({ message }) {
    return fail(`${path} cannot be read as an Arrow file: ${message}`);
  }
}

function columnOf(table, name, expected, suits) {
  const column = table.getChild(name);
  if (!column) fail(`There is no column ${name}, only: ${table.schema.names.join(', ')}.`);
  if (!suits(column.type)) fail(`${name} must hold ${expected}, but is ${column.type}.`);
  return column;
}

/** The same totals, a row at a time. `size` bounds how far the rounding of a sum can go. */
function groupInJavaScript(keys, values) {
  const groups = new Map();
  const cursor = values[Symbol.iterator]();
  for (const key of keys) {
    const { value } = cursor.next();
    if (key === null || value === null) continue;
    if (!groups.has(key)) groups.set(key, { count: 0, sum: 0, size: 0, max: -Infinity });
    const group = groups.get(key);
    group.count++;
    group.sum += Number(value);
    group.size += Math.abs(Number(value));
    group.max = Math.max(group.max, Number(value));
  }
  return groups;
}

function agrees({ count, sum, max }, expected) {
  if (expected?.count !== count || !Object.is(expected.max, max)) return false;
  return Object.is(sum, expected.sum) || Math.abs(sum - expected.sum) <= 1e-9 * expected.size;
}

const args = process.argv.slice(2);
if (args.length !== 0 && args.length !== 3) fail('Usage: main.js [table.arrow key value]', 2);
const [path, keyName = 'city', valueName = 'cents'] = args;
const table = path === undefined ? madeUpSales(100_000) : readTable(path);
const keys = columnOf(table, keyName, 'integers or a dictionary', (type) => {
  return DataType.isInt(type) || DataType.isDictionary(type);
});
const values = columnOf(table, valueName, 'integers, or floats of 32 or 64 bits', (type) => {
  return DataType.isInt(type) || (DataType.isFloat(type) && type.precision !== Precision.HALF);
});

const device = getDevice();
const groups = await groupBy(device, keys, values);
console.table(groups.slice(0, MOST_PRINTED));

const expected = groupInJavaScript(keys, values);
if (groups.length !== expected.size || !groups.every((row) => agrees(row, expected.get(row.key)))) {
  fail('The groups differ from those of a loop in JavaScript.');
}
console.log(
  `${table.numRows} rows make ${groups.length} groups on ${device.id}, as in JavaScript.`,
);
