import { MillraceError } from '../../errors.ts';
import { asDataset } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { checkFileOptions, type FileOptions } from '../../io/file-options.ts';
import type { Format, Records } from '../../io/reading/format.ts';
import { Reader, type ReaderOptions } from '../../io/reading/reader.ts';
import { scan } from '../../io/reading/scan.ts';
import { kernel } from '../../kernels/kernel.ts';
import { scalarSpec } from '../../tensor/spec.ts';
import { bytesColumn } from '../../tensor/table/column.ts';

const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;
const MAX_LINE_BYTES = 256 * 1024 * 1024;

/** Unlike in `readLines`, only LF ends a line, every CR is dropped, and a byte order mark stays. */
const format: Format<FileOptions, undefined> = {
  op: 'readTextLines',
  known: [],
  check: checkFileOptions,
  spec: () => scalarSpec('bytes'),
  open: async () => ({ layout: undefined, start: { offset: 0 } }),
  read: ({ contents }, from, stop) =>
    scan(contents, from, stop, (bytes, span, isEnd) => parse(bytes, span, isEnd, from.offset)),
};

function parse(bytes: Buffer, span: number, isEnd: boolean, offset: number): Records | undefined {
  const firstEnd = bytes.indexOf(LINE_FEED);
  if ((firstEnd === -1 ? bytes.length : firstEnd) > MAX_LINE_BYTES) {
    const message = `the line at byte ${offset} is longer than ${MAX_LINE_BYTES} bytes.`;
    throw new MillraceError('ERR_LIMIT', message);
  }
  const pastStop = bytes.indexOf(LINE_FEED, Math.max(0, span - 1)) + 1;
  const length = pastStop || (isEnd ? bytes.length : bytes.lastIndexOf(LINE_FEED) + 1);
  if (length === 0) return undefined;
  const text = Buffer.allocUnsafeSlow(length);
  const cuts = [0];
  const offsets = [0];
  let kept = 0;
  for (let at = 0; at < length; at++) {
    const byte = bytes[at];
    if (byte === LINE_FEED) {
      cuts.push(kept);
      offsets.push(at + 1);
    } else if (byte !== CARRIAGE_RETURN) text[kept++] = byte;
  }
  if (kept > cuts.at(-1)!) cuts.push(kept);
  const [starts, ends] = [new Int32Array(cuts.slice(0, -1)), new Int32Array(cuts.slice(1))];
  return {
    column: bytesColumn(text.fill(0, kept), starts, ends),
    offsets: new Int32Array(offsets.slice(0, ends.length)),
    next: { offset: offset + length },
  };
}

const reader = new Reader(format);

export const readTextPart = kernel(import.meta.url, reader.readPart);

/** Only for inner datasets: a stored pipeline cannot hold this operator. */
export function textLinesNode(paths: Node, options: ReaderOptions): Node {
  return reader.node(readTextPart, asDataset(paths), options);
}
