import { constants } from 'node:buffer';
import { type ErrorCode, MillraceError } from '../../errors.ts';
import { fileError } from '../file-error.ts';
import type { Place, RecordParser } from '../file-reader.ts';
import {
  byteOrderMarkLength,
  type CodeUnits,
  codeUnitsOf,
  createDecoder,
  LONGEST_MARK_BYTES,
} from './encoding.ts';
import { findLineEnds, type LineEnds } from './line-ends.ts';

export interface LinePlace extends Place {
  /** The number of the next line, from 1. */
  readonly line: number;
  /** The line at `offset` was refused before its end was seen; the next line follows it. */
  readonly refused?: true;
}

export interface LineParserOptions {
  readonly path: string;
  readonly encoding: string;
  readonly maxRecordBytes: number;
}

const NO_BYTES = Buffer.alloc(0);

/** Turns blocks into lines. Records and places never depend on where the blocks are cut. */
export class LineParser implements RecordParser<LinePlace> {
  readonly #options: LineParserOptions;
  readonly #limit: number;
  readonly #units: CodeUnits;
  readonly #decode: ((bytes: Buffer) => string) | undefined;

  /** The last block's records, and for each the offset of the place after it. */
  #records: unknown[] = [];
  #offsets: number[] = [];
  #taken = 0;
  #place: LinePlace;

  /** Bytes that wait for the next block, and their offset in the file. */
  #unsettled: Buffer = NO_BYTES;
  #unsettledOffset: number;

  /** The line whose end has not come yet. */
  #pieces: Buffer[] = [];
  #lineOffset: number;
  #lineBytes = 0;
  #isRefused: boolean;

  constructor(options: LineParserOptions, place: LinePlace) {
    this.#options = options;
    this.#limit = Math.min(options.maxRecordBytes, constants.MAX_STRING_LENGTH);
    this.#units = codeUnitsOf(options.encoding);
    this.#decode = options.encoding === 'bytes' ? undefined : createDecoder(options.encoding);
    this.#place = place;
    this.#unsettledOffset = place.offset;
    this.#lineOffset = place.offset;
    this.#isRefused = place.refused === true;
  }

  push(block: Buffer): void {
    const unsettled = this.#unsettled;
    this.#parse(unsettled.length === 0 ? block : Buffer.concat([unsettled, block]), false);
  }

  end(): void {
    this.#parse(this.#unsettled, true);
    if (this.#lineBytes > 0) this.#finishLine(this.#unsettledOffset);
  }

  take(limit: number): unknown[] {
    const records = this.#records.slice(this.#taken, this.#taken + limit);
    if (records.length === 0) return records;
    this.#taken += records.length;
    const last = records.at(-1);
    const place = {
      offset: this.#offsets[this.#taken - 1],
      line: this.#place.line + records.length,
    };
    const isRefusal = last instanceof MillraceError && last.code === 'ERR_LIMIT';
    this.#place = isRefusal ? { ...place, refused: true } : place;
    return records;
  }

  place(): LinePlace {
    return this.#place;
  }

  #parse(bytes: Buffer, isLast: boolean): void {
    this.#records = [];
    this.#offsets = [];
    this.#taken = 0;

    let block = bytes;
    if (this.#unsettledOffset === 0) {
      this.#unsettled = bytes;
      if (bytes.length < LONGEST_MARK_BYTES && !isLast) return;
      const markLength = byteOrderMarkLength(bytes, this.#options.encoding);
      block = bytes.subarray(markLength);
      this.#unsettledOffset = markLength;
      this.#lineOffset = markLength;
    }

    const ends = findLineEnds(block, this.#units, isLast);
    const { stops, nexts, settled } = ends;
    for (let index = 0; index < stops.length; index += 1) {
      // The first line may have begun in an earlier block; the others lie wholly in this one.
      if (index === 1 && this.#decodeTogether(block, ends)) break;
      this.#extendLine(block.subarray(index === 0 ? 0 : nexts[index - 1], stops[index]));
      this.#finishLine(this.#unsettledOffset + nexts[index]);
    }
    this.#extendLine(block.subarray(nexts.at(-1) ?? 0, settled));
    this.#unsettled = block.subarray(settled);
    this.#unsettledOffset += settled;
  }

  /** Adds all lines but the first with one call to the decoder, unless one of them is bad. */
  #decodeTogether(block: Buffer, { stops, nexts, hasCarriageReturn }: LineEnds): boolean {
    if (this.#decode === undefined) return false;
    const span = block.subarray(nexts[0], stops.at(-1));
    if (span.length > this.#limit) return false;
    let text: string;
    try {
      text = this.#decode(span);
    } catch {
      return false;
    }
    // Where each byte became one character, the line ends are known and need no second search.
    const lines =
      text.length === span.length ? undefined : text.split(hasCarriageReturn ? /\r\n?|\n/ : '\n');
    for (let index = 1; index < nexts.length; index += 1) {
      this.#add(
        lines?.[index - 1] ?? text.slice(nexts[index - 1] - nexts[0], stops[index] - nexts[0]),
        this.#unsettledOffset + nexts[index],
      );
    }
    this.#lineOffset = this.#unsettledOffset + nexts[nexts.length - 1];
    return true;
  }

  /** A line is refused as soon as it passes the limit: its end may be gigabytes away. */
  #extendLine(piece: Buffer): void {
    if (this.#isRefused || piece.length === 0) return;
    this.#pieces.push(piece);
    this.#lineBytes += piece.length;
    if (this.#lineBytes <= this.#limit) return;
    const problem =
      this.#limit === this.#options.maxRecordBytes
        ? `it is longer than ${this.#limit} bytes. Raise the maxRecordBytes option if that is meant.`
        : `it is longer than ${this.#limit} bytes, the most that a string can hold.`;
    this.#add(this.#lineError('ERR_LIMIT', problem), this.#lineOffset);
    this.#pieces = [];
    this.#isRefused = true;
  }

  #finishLine(nextOffset: number): void {
    if (!this.#isRefused) {
      const pieces = this.#pieces;
      const line = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
      this.#add(this.#toRecord(line), nextOffset);
    }
    this.#pieces = [];
    this.#lineOffset = nextOffset;
    this.#lineBytes = 0;
    this.#isRefused = false;
  }

  #toRecord(line: Buffer): unknown {
    if (this.#decode === undefined) return line;
    try {
      return this.#decode(line);
    } catch {
      return this.#lineError(
        'ERR_DATA_LOSS',
        `it is not valid ${this.#options.encoding}. Set the encoding option to the file's ` +
          "encoding, such as 'windows-1252' or 'utf-16le', or to 'bytes'.",
      );
    }
  }

  #add(record: unknown, offset: number): void {
    this.#records.push(record);
    this.#offsets.push(offset);
  }

  #lineError(code: ErrorCode, problem: string): MillraceError {
    return fileError(new MillraceError(code, problem), {
      path: this.#options.path,
      line: this.#place.line + this.#records.length,
      offset: this.#lineOffset,
    });
  }
}
