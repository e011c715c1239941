import { isUtf8 } from 'node:buffer';
import { invalidArgument, MillraceError } from '../../errors.ts';
import { asBuffer, type TensorData } from '../../tensor/dtypes.ts';
import { utf8Column, valueAt } from '../../tensor/table/column.ts';
import { copyWords } from '../blocks.ts';
import type { FeatureDType } from './features.ts';
import { DELIMITED, ONE_FLOAT, ONE_INT64 } from './schema.ts';
import { malformed, type WireReader } from './wire-reader.ts';

// The limits are for one feature in one call.

/** Each becomes an object of about 100 bytes, though it may take only two in the record. */
const MAX_BYTE_STRINGS = 2 ** 23;
const MAX_SCRATCH_BYTES = 2 ** 30;
/** Half of the longest string that V8 can make. */
const MAX_TEXT_BYTES = 2 ** 28;
/** A thread keeps no more than this for a feature between calls. */
const KEPT_BYTES = 32 * 1024 * 1024;
/** Up to this size, a loop copies faster than a call that needs a view. */
const SHORT_BYTES = 64;

/** The values of one feature, gathered from record after record. */
export interface List {
  /** Lowering it drops the latest values. */
  count: number;
  /** Adds the values of the field whose tag has just been read. */
  read(wire: WireReader, tag: number, end: number): void;
  /** Gives the values up, and starts afresh. */
  take(): TensorData[FeatureDType];
}

export function listOf(dtype: FeatureDType): List {
  return new { float32: Floats, int64: Int64s, bytes: ByteStrings, string: Strings }[dtype]();
}

/** Working memory that grows. Numbers are kept as their bits, so no bigint is ever made. */
export class Words {
  array = new Int32Array(16);
  /** The same memory. */
  bytes = asBuffer(this.array);

  reserve(count: number): Int32Array {
    if (count > this.array.length) this.#grow(count);
    return this.array;
  }

  release(): void {
    if (this.array.byteLength > KEPT_BYTES) this.#use(new Int32Array(16));
  }

  #grow(count: number): void {
    if (4 * count > MAX_SCRATCH_BYTES) throw tooMuch('1 GiB of numbers');
    const larger = new Int32Array(Math.min(2 * count, MAX_SCRATCH_BYTES / 4));
    larger.set(this.array);
    this.#use(larger);
  }

  #use(array: Int32Array<ArrayBuffer>): void {
    this.array = array;
    this.bytes = asBuffer(array);
  }
}

class Floats implements List {
  count = 0;
  readonly #words = new Words();

  read(wire: WireReader, tag: number, end: number): void {
    if (tag !== DELIMITED && tag !== ONE_FLOAT) throw malformed();
    const size = tag === DELIMITED ? wire.enter(end) - wire.at : 4;
    if (size % 4 !== 0) throw malformed();
    const { bytes, at } = wire;
    wire.skipBytes(size, end);
    const first = this.count;
    const last = (this.count += size >> 2);
    const words = this.#words.reserve(last);
    if (size <= SHORT_BYTES) {
      for (let i = first, from = at; i < last; i++, from += 4) {
        words[i] =
          bytes[from] | (bytes[from + 1] << 8) | (bytes[from + 2] << 16) | (bytes[from + 3] << 24);
      }
    } else this.#words.bytes.set(bytes.subarray(at, at + size), 4 * first);
  }

  take(): Float32Array {
    const values = copyWords('float32', this.#words.array, this.count);
    this.count = 0;
    this.#words.release();
    return values;
  }
}

class Int64s implements List {
  count = 0;
  readonly #words = new Words();

  read(wire: WireReader, tag: number, end: number): void {
    if (tag === DELIMITED) {
      const stop = wire.enter(end);
      this.#readPacked(wire.bytes, wire.at, stop);
      wire.at = stop;
    } else if (tag === ONE_INT64) {
      const start = wire.at;
      wire.skipVarint(end);
      this.#readPacked(wire.bytes, start, wire.at);
    } else throw malformed();
  }

  take(): BigInt64Array {
    const values = copyWords('int64', this.#words.array, 2 * this.count);
    this.count = 0;
    this.#words.release();
    return values;
  }

  #readPacked(bytes: Uint8Array, start: number, end: number): void {
    // With the last varint whole, none can run past the end.
    if (end > start && bytes[end - 1] >= 0x80) throw malformed();
    let word = 2 * this.count;
    const words = this.#words.reserve(word + 2 * (end - start));
    for (let at = start; at < end;) {
      let byte = bytes[at++];
      let low = byte & 0x7f;
      let high = 0;
      if (byte >= 0x80) low |= ((byte = bytes[at++]) & 0x7f) << 7;
      if (byte >= 0x80) low |= ((byte = bytes[at++]) & 0x7f) << 14;
      if (byte >= 0x80) low |= ((byte = bytes[at++]) & 0x7f) << 21;
      if (byte >= 0x80) {
        // The fifth byte lies across the two words.
        low |= (byte = bytes[at++]) << 28;
        high = (byte & 0x7f) >> 4;
        for (let shift = 3; byte >= 0x80; shift += 7) {
          if (shift > 31) throw malformed();
          high |= ((byte = bytes[at++]) & 0x7f) << shift;
        }
      }
      words[word++] = low;
      words[word++] = high;
    }
    this.count = word >> 1;
  }
}

/** Views of the records, so that an image is not copied. None is made until all are counted. */
class ByteStrings implements List {
  count = 0;
  #records: Buffer[] = [];
  readonly #bounds = new Words();

  read(wire: WireReader, tag: number, end: number): void {
    const stop = enterByteString(wire, tag, end, this.count);
    const bounds = this.#bounds.reserve(2 * this.count + 2);
    bounds[2 * this.count] = wire.at;
    bounds[2 * this.count + 1] = wire.at = stop;
    this.#records[this.count++] = wire.bytes;
  }

  take(): Buffer[] {
    const bounds = this.#bounds.array;
    this.#records.length = this.count;
    const values = this.#records.map((record, i) =>
      record.subarray(bounds[2 * i], bounds[2 * i + 1]),
    );
    this.count = 0;
    this.#records = [];
    this.#bounds.release();
    return values;
  }
}

/** The strings are laid end to end, so that one call decodes them all. */
class Strings implements List {
  count = 0;
  readonly #offsets = new Words();
  readonly #words = new Words();

  read(wire: WireReader, tag: number, end: number): void {
    const stop = enterByteString(wire, tag, end, this.count);
    const { bytes, at } = wire;
    const offsets = this.#offsets.reserve(this.count + 2);
    let to = offsets[this.count];
    const utf8 = this.#reserve(to + stop - at);
    offsets[++this.count] = to + stop - at;
    wire.at = stop;
    if (stop - at <= SHORT_BYTES) {
      let from = at;
      while (from < stop && bytes[from] < 0x80) utf8[to++] = bytes[from++];
      if (from === stop) return;
    }
    const value = bytes.subarray(at, stop);
    if (!isUtf8(value)) throw invalidArgument("it is not UTF-8. Give it the dtype 'bytes'.");
    utf8.set(value, offsets[this.count - 1]);
  }

  take(): string[] {
    const column = utf8Column(this.#words.bytes, this.#offsets.array.subarray(0, this.count + 1));
    const values = new Array<string>(this.count);
    for (let i = 0; i < values.length; i++) values[i] = valueAt(column, i) as string;
    this.count = 0;
    this.#offsets.release();
    this.#words.release();
    return values;
  }

  #reserve(size: number): Buffer {
    if (size > MAX_TEXT_BYTES) throw tooMuch('256 MiB of text');
    this.#words.reserve((size + 3) >> 2);
    return this.#words.bytes;
  }
}

function enterByteString(wire: WireReader, tag: number, end: number, count: number): number {
  if (tag !== DELIMITED) throw malformed();
  if (count >= MAX_BYTE_STRINGS) throw tooMuch(`${MAX_BYTE_STRINGS} values`);
  return wire.enter(end);
}

function tooMuch(limit: string): MillraceError {
  return new MillraceError('ERR_LIMIT', `it comes to more than ${limit}. Use smaller batches.`);
}
