import { Dataset } from '../dataset.ts';
import { jsonLinesNode } from '../io/jsonl/node.ts';
import type { ReaderOptions } from '../io/reading/reader.ts';
import type { Files } from './files.ts';

export interface ReadJsonLinesOptions extends ReaderOptions {
  /** An encoding that `TextDecoder` knows. Defaults to 'utf-8'. */
  readonly encoding?: string;
}

/** The value on each line that is not blank. Integers beyond 2^53 are bigints. `T` is not checked. */
export function readJsonLines<T = unknown>(
  files: Files,
  options: ReadJsonLinesOptions = {},
): Dataset<T> {
  return Dataset.wrap(jsonLinesNode(files, options));
}
