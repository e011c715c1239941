import { invalidArgument, show } from '../errors.ts';
import { oneOf } from '../graph/params.ts';
import { type Compression, COMPRESSIONS } from './compression.ts';

/** The options that every file format takes. */
export interface FileOptions {
  /** The default comes from each file's extension. */
  readonly compression?: Compression | undefined;
  /** The size of the largest record that is accepted. The default is 64 MiB. */
  readonly maxRecordBytes?: number | undefined;
}

export const DEFAULT_MAX_RECORD_BYTES = 64 * 1024 * 1024;

/** Gives back only the options that are set. */
export function checkFileOptions({ compression, maxRecordBytes }: FileOptions): FileOptions {
  if (compression !== undefined) oneOf('compression', compression, COMPRESSIONS);
  if (maxRecordBytes !== undefined && !isLimit(maxRecordBytes)) {
    throw invalidArgument(
      `maxRecordBytes must be a positive integer or Infinity, but is ${show(maxRecordBytes)}.`,
    );
  }
  return {
    ...(compression !== undefined && { compression }),
    ...(maxRecordBytes !== undefined && { maxRecordBytes }),
  };
}

function isLimit(value: number): boolean {
  return value === Infinity || (Number.isInteger(value) && value >= 1);
}
