import { randomUUID } from 'node:crypto';
import { tracked } from '../../imports.ts';
import { checkColumnarOptions, type ColumnarOptions } from '../columnar/selection.ts';
import type { Format } from '../reading/format.ts';

export interface ParquetLayout {
  /** Names this opening of the file in each thread's caches. */
  readonly id: string;
}

let loading: Promise<typeof import('./runs.ts')> | undefined;
const load = () => (loading ??= tracked(import('./runs.ts')));

export const parquetFormat: Format<ColumnarOptions, ParquetLayout> = {
  op: 'readParquet',
  known: ['columns'],
  isSequential: true,
  keepsBytes: true,
  check: checkColumnarOptions,
  spec: () => undefined,
  async open(contents, options) {
    const layout = { id: randomUUID() };
    const { offsets } = await (await load()).planOf({ contents, options, layout });
    const [offset = 0, ...boundaries] = offsets;
    return { layout, start: { offset }, boundaries };
  },
  read: async (file, from) => (await load()).readRun(file, from),
};
