import type { Dataset } from '../dataset.ts';
import type { Patterns } from '../io/file-list.ts';

/** A path, a glob, a `file:`, `s3:` or `http(s):` URL, a list of these, or a dataset of paths. */
export type Files = Patterns | Dataset<string>;
