import { crc32 } from 'node:zlib';
import type { Encoding, PageHeader } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import type { Column } from '../../tensor/table/column.ts';
import type { Decompress } from '../columnar/codecs.ts';
import { cut, pick } from '../columnar/compose.ts';
import {
  checkExpansion,
  checkLimit,
  damaged,
  ensure,
  MAX_DECODED_BYTES,
  MAX_VALUES,
} from '../columnar/limits.ts';
import { Cursor, readerOf } from './cursor.ts';
import { unknownEncoding } from './encodings.ts';
import type { Chunk } from './footer.ts';
import { isConstant, unpackHybrid } from './hybrid.ts';
import type { Leaf } from './schema.ts';
import { checkThrift } from './thrift.ts';
import { decodeValues } from './values.ts';

/** A page as its header describes it. */
export interface PageHead {
  readonly header: PageHeader;
  /** Where its content lies in the file. */
  readonly start: number;
  readonly end: number;
  /** How many entries it has, nulls and empty lists included. */
  readonly count: number;
  readonly encoding: Encoding;
}

/** Consecutive entries of a leaf. Levels that can only be 0 are left empty. */
export interface Entries {
  readonly repetitions: Uint8Array;
  readonly definitions: Uint8Array;
  readonly values: Column;
}

const NO_LEVELS = new Uint8Array(0);

/** `bytes` are those of the file from `offset` on. */
export function parseHead(bytes: Buffer, offset: number, chunk: Chunk): PageHead {
  checkThrift(bytes);
  const reader = readerOf(bytes);
  const header = parquetHeader(reader);
  const { compressed_page_size: storedSize, uncompressed_page_size: size } = header;
  const start = offset + reader.offset;
  ensure(isCount(storedSize) && isCount(size), 'a page has no size');
  const details = {
    DATA_PAGE: header.data_page_header,
    DATA_PAGE_V2: header.data_page_header_v2,
    DICTIONARY_PAGE: header.dictionary_page_header,
    INDEX_PAGE: { num_values: 0, encoding: 'PLAIN' as const },
  }[header.type];
  ensure(details !== undefined && isCount(details.num_values), 'a page has no length');
  const { num_values: count, encoding } = details;
  checkLimit(storedSize, MAX_DECODED_BYTES, 'bytes in a page');
  checkExpansion(storedSize, size, 'a page');
  checkLimit(count, MAX_VALUES, 'values in a page');
  ensure(header.type === 'DICTIONARY_PAGE' || count <= chunk.values, 'a page is too long');
  // Statistics are views, which would keep `bytes` alive.
  if ('statistics' in details) delete details.statistics;
  return { header, start, end: start + storedSize, count, encoding };
}

function isCount(value: number): boolean {
  return Number.isInteger(value) && value >= 0;
}

export function checkChecksum({ header: { crc }, start }: PageHead, stored: Buffer): void {
  if (crc === undefined || crc === (crc32(stored) | 0)) return;
  throw damaged(`the page at byte ${start} does not match its checksum`);
}

export function decodeDictionary(leaf: Leaf, head: PageHead, stored: Buffer, expand: Decompress) {
  const bytes = expand(stored, head.header.uncompressed_page_size);
  const encoding = head.encoding === 'PLAIN_DICTIONARY' ? 'PLAIN' : head.encoding;
  return decodeValues({ leaf, encoding, bytes, count: head.count });
}

/** A data page. Its values are decoded when first wanted, since some pages are only counted. */
export class DataPage {
  /** How many start here. The first entries may finish a row of the page before. */
  readonly rows: number;
  readonly #leaf: Leaf;
  readonly #head: PageHead;
  readonly #repetitions: Uint8Array;
  readonly #definitions: Uint8Array;
  readonly #valueCount: number;
  #values: Buffer | Int32Array | Column;

  constructor(leaf: Leaf, head: PageHead, stored: Buffer, expand: Decompress) {
    const [repetitions, definitions, values] = sectionsOf(leaf, head.header, stored, expand);
    this.#leaf = leaf;
    this.#head = head;
    this.#repetitions = unpackLevels(repetitions, leaf.repetition, head.count);
    this.#definitions = unpackLevels(definitions, leaf.definition, head.count);
    this.rows = leaf.repetition > 0 ? countZeros(this.#repetitions) : head.count;
    const isDense = isConstant(definitions, leaf.definition, head.count);
    this.#valueCount = isDense ? head.count : this.#countValues(0, head.count);
    this.#values = values;
  }

  /** Of the rows from `first` up to `last`, where -1 is the row that the page before began. */
  entries(first: number, last: number, dictionary: Column | undefined): Entries {
    const start = this.#entryOf(first);
    const end = this.#entryOf(last);
    const isDense = this.#valueCount === this.#head.count;
    const from = isDense ? start : this.#countValues(0, start);
    const to = isDense ? end : from + this.#countValues(start, end);
    return {
      repetitions: this.#repetitions.subarray(start, end),
      definitions: this.#definitions.subarray(start, end),
      values: this.#valuesBetween(from, to, dictionary),
    };
  }

  #entryOf(row: number): number {
    if (row < 0) return 0;
    if (row >= this.rows) return this.#head.count;
    return this.#leaf.repetition > 0 ? findZero(this.#repetitions, row) : row;
  }

  #countValues(start: number, end: number): number {
    const { definition } = this.#leaf;
    const definitions = this.#definitions;
    if (definition === 0) return end - start;
    let count = 0;
    for (let i = start; i < end; i++) {
      if (definitions[i] === definition) count++;
      else ensure(definitions[i] < definition, 'a level is too high');
    }
    return count;
  }

  #valuesBetween(from: number, to: number, dictionary: Column | undefined): Column {
    if (this.#values instanceof Uint8Array) this.#values = this.#decode(this.#values);
    if (!(this.#values instanceof Int32Array)) return cut(this.#values, from, to);
    ensure(dictionary !== undefined, 'it has no dictionary');
    return pick(dictionary, this.#values.subarray(from, to));
  }

  #decode(bytes: Buffer): Int32Array | Column {
    const { encoding } = this.#head;
    const count = this.#valueCount;
    const isIndices = encoding === 'RLE_DICTIONARY' || encoding === 'PLAIN_DICTIONARY';
    if (!isIndices || count === 0)
      return decodeValues({ leaf: this.#leaf, encoding, bytes, count });
    return unpackHybrid(bytes.subarray(1), bytes.readUInt8(), new Int32Array(count));
  }
}

/** The bytes of the repetition levels, the definition levels and the values. */
function sectionsOf(leaf: Leaf, header: PageHeader, stored: Buffer, expand: Decompress): Buffer[] {
  const size = header.uncompressed_page_size;
  if (header.type === 'DATA_PAGE_V2') {
    const details = header.data_page_header_v2!;
    const cursor = new Cursor(stored);
    const repetitions = cursor.take(details.repetition_levels_byte_length);
    const definitions = cursor.take(details.definition_levels_byte_length);
    const valueBytes = size - cursor.offset;
    const values = details.is_compressed ? expand(cursor.rest(), valueBytes) : cursor.rest();
    return [repetitions, definitions, values];
  }
  const details = header.data_page_header!;
  const cursor = new Cursor(expand(stored, size));
  const levels = (highest: number, encoding: Encoding): Buffer => {
    if (highest === 0) return cursor.take(0);
    if (encoding !== 'RLE') throw unknownEncoding(leaf, encoding);
    return cursor.takeCounted();
  };
  return [
    levels(leaf.repetition, details.repetition_level_encoding),
    levels(leaf.definition, details.definition_level_encoding),
    cursor.rest(),
  ];
}

function unpackLevels(bytes: Buffer, highest: number, count: number): Uint8Array {
  if (highest === 0) return NO_LEVELS;
  return unpackHybrid(bytes, 32 - Math.clz32(highest), new Uint8Array(count));
}

function countZeros(levels: Uint8Array): number {
  let count = 0;
  // Without a branch, since lists of uneven length defeat prediction.
  for (let i = 0; i < levels.length; i++) count += (levels[i] - 1) >>> 31;
  return count;
}

/** The place of the zero that follows `before` others. There must be one. */
function findZero(levels: Uint8Array, before: number): number {
  let at = 0;
  for (let seen = 0; seen <= before; at++) seen += (levels[at] - 1) >>> 31;
  return at - 1;
}
