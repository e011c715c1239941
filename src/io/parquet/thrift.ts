import { ensure } from '../columnar/limits.ts';
import { Cursor } from './cursor.ts';

// The types of Thrift's compact protocol that Parquet uses.
const [TRUE, FALSE, BYTE, INT16, INT32, INT64, DOUBLE, BINARY, LIST] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const STRUCT = 12;
const MAX_DEPTH = 16;

/**
 * Throws unless `bytes` begin with a whole structure. hyparquet allocates a list at its declared
 * length, so it is shown only what has passed here.
 */
export function checkThrift(bytes: Buffer): void {
  skip(new Cursor(bytes), STRUCT, 0);
}

function skip(cursor: Cursor, type: number, depth: number): void {
  ensure(depth <= MAX_DEPTH, 'it is nested too deeply');
  if (type === STRUCT) {
    for (let head = cursor.byte(); (head & 0xf) !== 0; head = cursor.byte()) {
      if (head >> 4 === 0) cursor.varint();
      // A boolean field has its value in its type.
      if ((head & 0xf) > FALSE) skip(cursor, head & 0xf, depth + 1);
    }
  } else if (type === LIST) {
    const head = cursor.byte();
    const length = head >> 4 === 0xf ? cursor.varint() : head >> 4;
    for (let i = 0; i < length; i++) skip(cursor, head & 0xf, depth + 1);
  } else if (type === INT16 || type === INT32 || type === INT64) cursor.varint();
  else if (type === TRUE || type === FALSE || type === BYTE) cursor.byte();
  else {
    ensure(type === DOUBLE || type === BINARY, 'a field has an unknown type');
    cursor.take(type === DOUBLE ? 8 : cursor.varint());
  }
}
