import { Dataset } from '../dataset.ts';
import type { ReaderOptions } from '../io/reading/reader.ts';
import { webDatasetNode } from '../io/webdataset/node.ts';
import type { Files } from './files.ts';

export type ReadWebDatasetOptions = ReaderOptions;

/** The files that share a key, by their extensions in lower case. */
export type WebDatasetSample<Field extends string = string> = { __key__: string } & {
  [Name in Field]: Buffer;
};

/** The samples of tar files. `readWebDataset<'jpg' | 'cls'>(files)` names the fields for the compiler. */
export function readWebDataset<Field extends string = string>(
  files: Files,
  options: ReadWebDatasetOptions = {},
): Dataset<WebDatasetSample<Field>> {
  return Dataset.wrap(webDatasetNode(files, options));
}
