import { invalidArgument, MillraceError, show } from '../../errors.ts';
import type { Context } from '../../graph/context.ts';
import { asDataset } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import type { Compression } from '../../io/compression.ts';
import type { ReaderOptions } from '../../io/reading/reader.ts';
import { tfrecordsNode } from '../../io/tfrecord/node.ts';
import { kernel } from '../../kernels/kernel.ts';
import * as ops from '../../operators/index.ts';
import { asBuffer } from '../../tensor/dtypes.ts';
import { scalarSpec } from '../../tensor/spec.ts';
import { isTensor } from '../../tensor/tensor.ts';
import { toTensor, toValue, type Value } from '../math/values.ts';
import type { Functions, Routine, Step } from '../program/routine.ts';
import { Handle, scalar, type DatasetOp, type Slot } from './handle.ts';
import { decodePath } from './helpers.ts';
import { textLinesNode } from './text-lines.ts';

const COMPRESSIONS = new Map<string, Compression>([
  ['', 'none'],
  ['GZIP', 'gzip'],
  ['ZLIB', 'zlib'],
]);

/** A graph has no way to raise the limit, so it is the most that the reader takes. */
const MAX_RECORD_BYTES = 2 ** 30;

/** Takes the inputs of a reader that follow its file names. */
function compressionOf([type, bufferSize]: readonly Slot[]): Compression {
  if (scalar('buffer_size', bufferSize) < -1n) throw invalidArgument('buffer_size is negative.');
  const name = asBuffer(scalar<Uint8Array>('compression_type', type)).toString();
  const compression = COMPRESSIONS.get(name);
  if (compression !== undefined) return compression;
  throw new MillraceError(
    name === 'SNAPPY' ? 'ERR_UNSUPPORTED' : 'ERR_INVALID_ARGUMENT',
    `compression_type must be '', 'GZIP' or 'ZLIB', but is ${show(name)}.`,
  );
}

export const recordsNode = (paths: Node, options: ReaderOptions): Node =>
  tfrecordsNode(asDataset(paths), { ...options, maxRecordBytes: MAX_RECORD_BYTES });

interface Reading extends ReaderOptions {
  readonly op: string;
}

const readerNode = (paths: Node, { op, ...options }: Reading): Node =>
  (op === 'TFRecordDataset' ? recordsNode : textLinesNode)(paths, options);

export const openFile = kernel(import.meta.url, (path: string, { args }: Context<Reading>) =>
  asDataset(readerNode(ops.of(path, {}), args)),
);

/** At the top level the files are inner datasets, since tf.data does not divide a reader's own list. */
export const readerDataset: DatasetOp = ([filenames, ...settings], { name, op }, site) => {
  if (isTensor(filenames) && filenames.shape.length > 1) {
    throw invalidArgument('filenames must be a scalar or a vector.');
  }
  const names = toTensor(filenames as Value, 'bytes').data as Uint8Array[];
  const list = names.map((bytes) => decodePath(bytes));
  const paths = ops.from(list, { name: `${name}/filenames` });
  const reading = { name, op, cwd: site.cwd, compression: compressionOf(settings) };
  if (site.isInner) return new Handle(readerNode(paths, reading), ['bytes']);
  const records = ops.flatMap(paths, openFile.with(reading), { name });
  const options = { name: `${name}/spec`, spec: scalarSpec('bytes') };
  return new Handle(ops.imported(records, options), ['bytes']);
};

/**
 * The compression, if a function only reads the TFRecord file that it is given. One reader can then
 * take all of the files, which is twice as fast as a dataset for each.
 */
export function plainRecords(routine: Routine, functions: Functions): Compression | undefined {
  const { parameters, steps, results } = routine;
  const stepAt = (slot = 0): Step | undefined => steps[slot - 1];
  const result = stepAt(results[0]);
  if (parameters.length !== 1 || result === undefined) return undefined;
  const work = steps.flatMap(({ op }) => (op === 'Const' ? [] : op)).join();
  if (work === 'TFRecordDataset') {
    const [file, ...rest] = result.inputs;
    const settings = rest.flatMap((slot) => stepAt(slot)?.value ?? []).map(toValue);
    return file === 0 && settings.length === 2 ? compressionOf(settings) : undefined;
  }
  // Python's TFRecordDataset is a flat map of the above over the slices of `reshape(names, [-1])`.
  if (work !== 'Reshape,TensorSliceDataset,FlatMapDataset') return undefined;
  const slices = stepAt(result.inputs[0]);
  const reshape = slices?.inputs.length === 1 ? stepAt(slices.inputs[0]) : undefined;
  const sizes = stepAt(reshape?.inputs[1])?.value?.data;
  const isFlattened = reshape?.inputs[0] === 0 && sizes?.length === 1 && Number(sizes[0]) === -1;
  return isFlattened && result.callee !== undefined
    ? plainRecords(functions[result.callee], functions)
    : undefined;
}
