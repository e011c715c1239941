import type { Dataset } from '../dataset.ts';
import type { Patterns } from '../io/file-list.ts';

/** A path, a glob, a `file:` URL, a list of these, or a dataset of paths. */
export type Files = Patterns | Dataset<string>;
