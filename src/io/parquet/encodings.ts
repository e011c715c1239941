import { constants, isUtf8 } from 'node:buffer';
import type { Encoding } from 'hyparquet';
import { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
import { asBuffer, viewOf } from '../../tensor/dtypes.ts';
import {
  areLongStrings,
  bytesColumn,
  type Column,
  type RaggedColumn,
} from '../../tensor/table/column.ts';
import { checkExpansion, ensure, unsupported, within } from '../columnar/limits.ts';
import { binaries, bitsIn, fixedStrings, texts, type Strings } from '../columnar/scalars.ts';
import { Cursor, readerOf } from './cursor.ts';
import { unpackHybrid } from './hybrid.ts';
import type { Leaf } from './schema.ts';

/** A page's values, less its nulls. */
export interface Encoded {
  readonly leaf: Leaf;
  readonly encoding: Encoding;
  readonly bytes: Buffer;
  readonly count: number;
}

/** Up to here, a loop copies faster than a call does. */
const SHORT_BYTES = 24;

export function decodeBooleans(encoded: Encoded): Uint8Array {
  const { encoding, bytes, count } = encoded;
  if (encoding === 'PLAIN') return bitsIn(bytes, count);
  if (encoding !== 'RLE') throw unknownEncoding(encoded.leaf, encoding);
  return unpackHybrid(new Cursor(bytes).takeCounted(), 1, new Uint8Array(count));
}

/** Values of `width` bytes, end to end. */
export function decodeFixed(encoded: Encoded, width: number): Buffer {
  const { leaf, encoding, bytes, count } = encoded;
  if (encoding === 'PLAIN') return within(bytes, 0, count * width);
  if (encoding === 'BYTE_STREAM_SPLIT') return interleave(within(bytes, 0, count * width), width);
  if (encoding === 'DELTA_BINARY_PACKED' && (width === 4 || width === 8)) {
    const output = width === 4 ? new Int32Array(count) : new BigInt64Array(count);
    return asBuffer(unpackDeltas(new Cursor(bytes), output));
  }
  if (encoding !== 'DELTA_BYTE_ARRAY') throw unknownEncoding(leaf, encoding);
  const strings = prefixedStrings(new Cursor(bytes), count);
  const isEven = strings.offsets.every((offset, i) => offset === i * width);
  ensure(isEven, 'a value has the wrong width');
  return strings.bytes;
}

export function decodeStrings(encoded: Encoded): Strings {
  const { leaf, encoding, bytes, count } = encoded;
  if (leaf.element.type === 'FIXED_LEN_BYTE_ARRAY') {
    const width = leaf.element.type_length ?? -1;
    return fixedStrings(decodeFixed(encoded, width), width, count);
  }
  if (encoding === 'PLAIN') return plainStrings(bytes, count);
  if (encoding === 'DELTA_LENGTH_BYTE_ARRAY') return measuredStrings(new Cursor(bytes), count);
  if (encoding === 'DELTA_BYTE_ARRAY') return prefixedStrings(new Cursor(bytes), count);
  throw unknownEncoding(leaf, encoding);
}

/** A page of images can be very large, so plain values stay where they are. */
export function decodeBinaries(encoded: Encoded): Column {
  const { leaf, encoding, bytes, count } = encoded;
  return encoding === 'PLAIN' && leaf.element.type === 'BYTE_ARRAY'
    ? bytesColumn(bytes, ...plainStretches(bytes, count))
    : binaries(decodeStrings(encoded));
}

/** Long plain strings stay where they are too, if all of them are valid. */
export function decodeTexts(encoded: Encoded): Column {
  const { leaf, encoding, bytes, count } = encoded;
  const isPlain = encoding === 'PLAIN' && leaf.element.type === 'BYTE_ARRAY';
  if (isPlain && areLongStrings(bytes.length, count)) {
    const column = bytesColumn(bytes, ...plainStretches(bytes, count));
    if (areUtf8(bytes, column)) return { ...column, form: 'utf8' };
  }
  return texts(decodeStrings(encoded));
}

/** One call checks them all, while the lengths between them are set to zero. */
function areUtf8(page: Buffer, { length, starts, ends }: RaggedColumn): boolean {
  const view = viewOf(page);
  for (let i = 0; i < length; i++) view.setInt32(starts[i] - 4, 0);
  const isValid = page.length <= constants.MAX_STRING_LENGTH && isUtf8(page);
  for (let i = 0; i < length; i++) view.setInt32(starts[i] - 4, ends[i] - starts[i], true);
  return isValid;
}

export function unknownEncoding({ label }: Leaf, encoding: Encoding | undefined): Error {
  return unsupported(`${label} has the encoding ${encoding ?? 'of a later Parquet version'}.`);
}

function interleave(streams: Buffer, width: number): Buffer {
  const output = Buffer.allocUnsafeSlow(streams.length);
  for (let byte = 0, from = 0; from < streams.length; byte++) {
    for (let to = byte; to < output.length; to += width) output[to] = streams[from++];
  }
  return output;
}

/** Each follows its length. */
function plainStretches(page: Buffer, count: number): [starts: Int32Array, ends: Int32Array] {
  ensure(count * 4 <= page.length, 'it ends too soon');
  const view = viewOf(page);
  const starts = new Int32Array(count);
  const ends = new Int32Array(count);
  for (let i = 0, at = 0; i < count; i++) {
    const length = view.getInt32(at, true);
    starts[i] = at += 4;
    ensure(length >= 0 && length <= page.length - at, 'it ends too soon');
    ends[i] = at += length;
  }
  return [starts, ends];
}

/** A copy of the page, closed up over the lengths. */
function plainStrings(page: Buffer, count: number): Strings {
  const [starts, ends] = plainStretches(page, count);
  const bytes = Buffer.from(page);
  const offsets = new Int32Array(count + 1);
  let to = 0;
  for (let i = 0; i < count; i++) {
    const from = starts[i];
    const length = ends[i] - from;
    if (length > SHORT_BYTES) bytes.copyWithin(to, from, from + length);
    else for (let k = 0; k < length; k++) bytes[to + k] = bytes[from + k];
    offsets[i + 1] = to += length;
  }
  return { bytes: bytes.subarray(0, to), offsets };
}

/** All the lengths, and then all the bytes. */
function measuredStrings(cursor: Cursor, count: number): Strings {
  const lengths = unpackDeltas(cursor, new Int32Array(count));
  const bytes = cursor.take(sumOf(lengths));
  return { bytes, offsets: offsetsOf(lengths) };
}

/** Each begins with some of the one before. */
function prefixedStrings(cursor: Cursor, count: number): Strings {
  const shared = unpackDeltas(cursor, new Int32Array(count));
  const suffixes = measuredStrings(cursor, count);
  const size = sumOf(shared) + suffixes.bytes.length;
  checkExpansion(cursor.bytes.length, size, 'a page');
  const bytes = Buffer.allocUnsafeSlow(size);
  const offsets = new Int32Array(count + 1);
  for (let i = 0, previous = 0; i < count; previous = offsets[i++]) {
    let to = offsets[i];
    ensure(previous + shared[i] <= to, 'a prefix is longer than its source');
    bytes.copyWithin(to, previous, previous + shared[i]);
    to += shared[i];
    for (let k = suffixes.offsets[i]; k < suffixes.offsets[i + 1]; k++) {
      bytes[to++] = suffixes.bytes[k];
    }
    offsets[i + 1] = to;
  }
  return { bytes, offsets };
}

function sumOf(lengths: Int32Array): number {
  return lengths.reduce((sum, length) => {
    ensure(length >= 0, 'a length is negative');
    return sum + length;
  }, 0);
}

function offsetsOf(lengths: Int32Array): Int32Array {
  const offsets = new Int32Array(lengths.length + 1);
  for (let i = 0; i < lengths.length; i++) offsets[i + 1] = offsets[i] + lengths[i];
  return offsets;
}

const MAX_DELTA_BLOCK = 2 ** 24;

function unpackDeltas<Output extends Int32Array | BigInt64Array>(
  cursor: Cursor,
  output: Output,
): Output {
  const bytes = cursor.bytes.subarray(cursor.offset);
  // hyparquet trusts this header, and some wrong ones would keep it in a loop.
  const header = new Cursor(bytes);
  const [block, miniblocks, count] = [header.varint(), header.varint(), header.varint()];
  const isSound = block > 0 && block <= MAX_DELTA_BLOCK && (block / miniblocks) % 8 === 0;
  ensure(isSound && count === output.length, 'its deltas have a wrong header');
  // The format asks for multiples of 32, and with 64 bits hyparquet loses its place in any other.
  ensure(
    output instanceof Int32Array || (block / miniblocks) % 32 === 0,
    'its deltas are in odd groups',
  );
  const reader = readerOf(bytes);
  deltaBinaryUnpack(reader, count, output);
  cursor.offset += reader.offset;
  return output;
}
