import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import { scalarSpec } from '../../tensor/spec.ts';
import { Reader, type ReaderOptions } from '../reader-node.ts';
import {
  checkLineOptions,
  FIRST_LINE,
  openLines,
  type LineOptions,
  type LinePosition,
} from './index.ts';

const reader = new Reader<LineOptions, LinePosition>({
  op: 'readLines',
  known: ['encoding'],
  start: FIRST_LINE,
  check: checkLineOptions,
  spec: ({ encoding }) => scalarSpec(encoding === 'bytes' ? 'bytes' : 'string'),
  open: openLines,
});

/** Checkpoints hold this export's name. */
export const openLineFile = kernel(import.meta.url, reader.openFile);

export function linesNode(files: unknown, options: ReaderOptions & LineOptions): Node {
  return reader.node(openLineFile, files, options);
}
