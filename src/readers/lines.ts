import { Dataset } from '../dataset.ts';
import { linesNode } from '../io/lines/node.ts';
import type { ReaderOptions } from '../io/reading/reader.ts';
import type { Files } from './files.ts';

export interface ReadLinesOptions<Encoding extends string = string> extends ReaderOptions {
  /** An encoding that `TextDecoder` knows, or 'bytes' for Buffers. Defaults to 'utf-8'. */
  readonly encoding?: Encoding;
}

type Line<Encoding> = string extends Encoding
  ? string | Buffer
  : Encoding extends 'bytes'
    ? Buffer
    : string;

/** The lines of text files, blank ones too, without their ends. */
export function readLines<const Encoding extends string = 'utf-8'>(
  files: Files,
  options: ReadLinesOptions<Encoding> = {},
): Dataset<Line<Encoding>> {
  return Dataset.wrap(linesNode(files, options));
}
