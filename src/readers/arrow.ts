import { Dataset } from '../dataset.ts';
import { arrowNode } from '../io/arrow/node.ts';
import type { ReaderOptions } from '../io/reading/reader.ts';
import type { Files } from './files.ts';

export interface ReadArrowOptions<Name extends string = string> extends ReaderOptions {
  /** The columns to read, in the order that records have them. Defaults to all. */
  readonly columns?: readonly Name[];
}

/** The rows of Arrow files and streams, as records. */
export function readArrow<const Name extends string = string>(
  files: Files,
  options?: ReadArrowOptions<Name>,
): Dataset<Record<Name, unknown>>;
/** The same, with records of a type that the caller vouches for. */
export function readArrow<Row extends object>(
  files: Files,
  options?: ReadArrowOptions<keyof Row & string>,
): Dataset<Row>;
export function readArrow(files: Files, options: ReadArrowOptions = {}): Dataset<object> {
  return Dataset.wrap(arrowNode(files, options));
}
