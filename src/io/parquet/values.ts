import { columnOf } from '../../tensor/table/builder.ts';
import { scalarColumn, valueColumn, type Column } from '../../tensor/table/column.ts';
import { ensure } from '../columnar/limits.ts';
import {
  decimals,
  eachString,
  fixedStrings,
  halfFloats,
  numbersIn,
  signedInteger,
} from '../columnar/scalars.ts';
import {
  decodeBinaries,
  decodeBooleans,
  decodeFixed,
  decodeStrings,
  decodeTexts,
  type Encoded,
} from './encodings.ts';

const TEXT_ANNOTATIONS = new Set<string | undefined>(['STRING', 'UTF8', 'ENUM', 'JSON']);
const JULIAN_DAY_OF_1970 = 2_440_588;
const NANOSECONDS_A_DAY = 86_400_000_000_000n;

/** What stored values stand for. hyparquet's own conversions round decimals and timestamps. */
export function decodeValues(encoded: Encoded): Column {
  const { count, leaf } = encoded;
  if (count === 0) return valueColumn([]);
  const { type, logical_type: logical, converted_type: converted } = leaf.element;
  const annotation = logical?.type ?? converted;
  const scale = logical?.type === 'DECIMAL' ? logical.scale : (leaf.element.scale ?? 0);
  const numbers = (dtype: Parameters<typeof numbersIn>[1], width: number) =>
    scalarColumn(dtype, numbersIn(decodeFixed(encoded, width), dtype, count));

  switch (type) {
    case 'BOOLEAN':
      return scalarColumn('bool', decodeBooleans(encoded));
    case 'FLOAT':
      return numbers('float32', 4);
    case 'DOUBLE':
      return numbers('float64', 8);
    case 'INT32':
    case 'INT64': {
      const isUnsigned =
        logical?.type === 'INTEGER' ? !logical.isSigned : converted?.startsWith('UINT_');
      const bits = type === 'INT32' ? 32 : 64;
      const column = numbers(`${isUnsigned ? 'uint' : 'int'}${bits}`, bits / 8);
      return annotation === 'DECIMAL' ? decimals(column.data, scale) : column;
    }
    case 'INT96':
      return columnOf(eachString(fixedStrings(decodeFixed(encoded, 12), 12, count), instant));
    default: {
      if (annotation === 'FLOAT16') {
        ensure(leaf.element.type_length === 2, 'a float16 has the wrong width');
        return halfFloats(decodeFixed(encoded, 2), count);
      }
      if (annotation === 'DECIMAL')
        return decimals(eachString(decodeStrings(encoded), signedInteger), scale);
      return TEXT_ANNOTATIONS.has(annotation) ? decodeTexts(encoded) : decodeBinaries(encoded);
    }
  }
}

/** Nanoseconds since 1970, which need more than 64 bits after the year 2262. */
function instant(int96: Buffer): bigint {
  const days = int96.readInt32LE(8) - JULIAN_DAY_OF_1970;
  return BigInt(days) * NANOSECONDS_A_DAY + int96.readBigInt64LE();
}
