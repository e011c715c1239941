import { checkFileOptions, DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import { type FilePosition, FileReader } from '../file-reader.ts';
import { localStorage } from '../local-storage.ts';
import type { RecordReader } from '../record-reader.ts';
import { checkEncoding } from './encoding.ts';
import { LineParser, type LinePlace } from './line-parser.ts';

export interface LineOptions extends FileOptions {
  /** An encoding that `TextDecoder` knows, or `'bytes'` for Buffers. The default is `'utf-8'`. */
  readonly encoding?: string | undefined;
}

export type LinePosition = FilePosition<LinePlace>;

export const FIRST_LINE: LinePosition = { place: { offset: 0, line: 1 } };

/** Validates the options and gives them as plain data, without any that are not a line reader's. */
export function checkLineOptions(options: LineOptions = {}): LineOptions {
  const { encoding = 'utf-8' } = options;
  return { encoding: checkEncoding(encoding), ...checkFileOptions(options) };
}

/** Reads the lines of a file, which is opened by the first `read`. */
export function openLines(
  path: string,
  options: LineOptions,
  position = FIRST_LINE,
): RecordReader<LinePosition> {
  const { encoding = 'utf-8', compression, maxRecordBytes = DEFAULT_MAX_RECORD_BYTES } = options;
  const parser = new LineParser(
    { path, encoding: checkEncoding(encoding), maxRecordBytes },
    position.place,
  );
  return new FileReader({ storage: localStorage, path, compression, parser, position });
}
