// SELECT key, COUNT(value), SUM(value), MAX(value) ... GROUP BY key, with no kernel of its own.
// Rows with a null in either column are left out.
import { DataType } from 'apache-arrow';
import { map, reduceByKey, select, sort } from 'gpu-offload/algorithms';

/** A column comes in chunks, each with a typed array. A dictionary column's hold its codes. */
async function upload(device, column) {
  const array = device.allocate(column.data[0].values.constructor, column.length);
  let end = 0;
  await Promise.all(
    column.data.map(({ values, length }) =>
      device.copy(array.subarray(end, (end += length)), values.subarray(0, length)),
    ),
  );
  return array;
}

function flagsOfValidRows(...columns) {
  const flags = new Uint8Array(columns[0].length).fill(1);
  for (const column of columns) {
    let start = 0;
    for (const chunk of column.data) {
      for (let row = 0; chunk.nullCount > 0 && row < chunk.length; row++) {
        if (!chunk.getValid(row)) flags[start + row] = 0;
      }
      start += chunk.length;
    }
  }
  return flags;
}

/** Gives one row for each key, in the order of the keys or of their dictionary. */
export async function groupBy(device, keyColumn, valueColumn) {
  const owned = [];
  const own = (array) => (owned.push(array), array);
  const allocate = (Type, length) => own(device.allocate(Type, length, { zero: false }));
  try {
    const Key = keyColumn.data[0].values.constructor;
    const allKeys = own(await upload(device, keyColumn));
    const given = own(await upload(device, valueColumn));
    const isValid = own(await device.upload(flagsOfValidRows(keyColumn, valueColumn)));

    // A total has the type of its values, so integers become doubles first.
    const allValues = allocate(Float64Array, given.length);
    await map(device, allValues, 'given', { given });
    const room = [allocate(Key, given.length), allocate(Float64Array, given.length)];
    const [rows] = await Promise.all([
      select(device, room[0], allKeys, isValid),
      select(device, room[1], allValues, isValid),
    ]);
    const [keys, values] = room.map((array) => array.subarray(0, rows));
    await sort(device, keys, { values });

    // The unfiltered columns are no longer needed, so they take the results.
    const out = { keys: allKeys, values: allValues };
    const totals = async (operator) => {
      const groups = await reduceByKey(device, out, { keys, values }, operator);
      return out.values.subarray(0, groups).read();
    };
    const [sums, maxima] = [await totals('sum'), await totals('max')];
    await device.fill(values, 1);
    const counts = await totals('sum');

    const groupKeys = await out.keys.subarray(0, counts.length).read();
    const { dictionary } = keyColumn.data.at(-1);
    return Array.from(groupKeys, (key, at) => ({
      key: DataType.isDictionary(keyColumn.type) ? dictionary.get(Number(key)) : key,
      count: counts[at],
      sum: sums[at],
      max: maxima[at],
    }));
  } finally {
    for (const array of owned) device.free(array);
  }
}
