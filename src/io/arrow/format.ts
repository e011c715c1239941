import { tracked } from '../../imports.ts';
import { checkColumnarOptions, type ColumnarOptions } from '../columnar/selection.ts';
import type { Format, Place } from '../reading/format.ts';

export interface ArrowLayout {
  /** Names this opening of the file in each thread's caches. */
  readonly id: string;
  /** The offsets of the dictionaries, if the same ones serve every batch. */
  readonly dictionaries?: readonly number[];
}

/** The start of a message. */
export interface ArrowPlace extends Place {
  /** The offsets of the dictionaries in force here, if the layout does not give them. */
  readonly dictionaries?: readonly number[];
}

let loading: Promise<typeof import('./reading.ts')> | undefined;
const load = () => (loading ??= tracked(import('./reading.ts')));

export const arrowFormat: Format<ColumnarOptions, ArrowLayout, ArrowPlace> = {
  op: 'readArrow',
  known: ['columns'],
  isSequential: true,
  keepsBytes: true,
  check: checkColumnarOptions,
  spec: () => undefined,
  open: async (contents, options) => (await load()).openArrow(contents, options),
  read: async (file, from) => (await load()).readRecords(file, from),
};
