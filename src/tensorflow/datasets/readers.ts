import { invalidArgument, MillraceError, show } from '../../errors.ts';
import type { Node } from '../../graph/operator.ts';
import type { Compression } from '../../io/compression.ts';
import { tfrecordsNode } from '../../io/tfrecord/node.ts';
import * as ops from '../../operators/index.ts';
import { asBuffer } from '../../tensor/dtypes.ts';
import { isTensor } from '../../tensor/tensor.ts';
import { toTensor, toValue, type Value } from '../math/values.ts';
import { isReader, type Functions, type Routine, type Step } from '../program/routine.ts';
import { asDataset, Handle, scalar, type DatasetOp, type Site, type Slot } from './handle.ts';
import { decodePath } from './helpers.ts';
import { openTextFile, textLinesNode } from './text-lines.ts';

/** A reader op, with the inputs that follow its file names. */
export interface Reading {
  readonly op: string;
  readonly settings: readonly Slot[];
}

const COMPRESSIONS = new Map<string, Compression>([
  ['', 'none'],
  ['GZIP', 'gzip'],
  ['ZLIB', 'zlib'],
]);

/** A graph has no way to raise the limit, so it is the most that the reader takes. */
const MAX_RECORD_BYTES = 2 ** 30;

function compressionOf({ settings: [type, bufferSize] }: Reading): Compression {
  if (scalar('buffer_size', bufferSize) < -1n) throw invalidArgument('buffer_size is negative.');
  const name = asBuffer(scalar<Uint8Array>('compression_type', type)).toString();
  const compression = COMPRESSIONS.get(name);
  if (compression !== undefined) return compression;
  throw new MillraceError(
    name === 'SNAPPY' ? 'ERR_UNSUPPORTED' : 'ERR_INVALID_ARGUMENT',
    `compression_type must be '', 'GZIP' or 'ZLIB', but is ${show(name)}.`,
  );
}

/** Marks the place where hosts may divide the files. */
export function asFileNames(names: Node, { name }: Step, { isInner }: Site): Node {
  return isInner ? names : ops.fileNames(names, { name: `${name}/files` });
}

export function readFiles(
  paths: Node,
  reading: Reading,
  options: Pick<ops.InterleaveOptions, 'name' | 'cycleLength' | 'blockLength'>,
  { cwd, isInner }: Site,
): Handle {
  const fileOptions = { cwd, compression: compressionOf(reading) };
  const all = { ...options, ...fileOptions };
  if (reading.op === 'TFRecordDataset') {
    const records = tfrecordsNode(asDataset(paths), { ...all, maxRecordBytes: MAX_RECORD_BYTES });
    return new Handle(records, ['bytes']);
  }
  const lines = isInner
    ? textLinesNode(paths, all)
    : ops.interleave(paths, openTextFile.with(fileOptions), options);
  return new Handle(lines, ['bytes']);
}

export const readerDataset: DatasetOp = ([filenames, ...settings], step, site) => {
  if (isTensor(filenames) && filenames.shape.length > 1) {
    throw invalidArgument('filenames must be a scalar or a vector.');
  }
  const { name, op } = step;
  const names = toTensor(filenames as Value, 'bytes').data as Uint8Array[];
  const list = names.map((bytes) => decodePath(bytes));
  const paths = asFileNames(ops.from(list, { name: `${name}/filenames` }), step, site);
  return readFiles(paths, { op, settings }, { name, cycleLength: 1 }, site);
};

/**
 * The reader in a function that only reads the file that it is given, as Python's
 * `TFRecordDataset` and `TextLineDataset` do. One reader can then take all of the files.
 */
export function plainReading(routine: Routine, functions: Functions): Reading | undefined {
  const { parameters, steps, results } = routine;
  if (parameters.length !== 1) return undefined;
  const stepAt = (slot: number | undefined): Step | undefined => steps[(slot ?? 0) - 1];
  const result = stepAt(results[0]);
  const work = steps.filter(({ op }) => op !== 'Const').map(({ op }) => op);
  if (result === undefined) return undefined;
  if (work.length === 1 && isReader(result.op)) {
    const [file, ...rest] = result.inputs;
    const settings = rest.flatMap((slot) => stepAt(slot)?.value ?? []).map(toValue);
    return file === 0 && settings.length === 2 ? { op: result.op, settings } : undefined;
  }
  // Python reads `flat_map(read_one_file)` over the slices of `reshape(names, [-1])`.
  if (work.join() !== 'Reshape,TensorSliceDataset,FlatMapDataset') return undefined;
  const slices = stepAt(result.inputs[0]);
  const reshape = slices?.inputs.length === 1 ? stepAt(slices.inputs[0]) : undefined;
  const sizes = stepAt(reshape?.inputs[1])?.value?.data;
  const isFlattened = reshape?.inputs[0] === 0 && sizes?.length === 1 && Number(sizes[0]) === -1;
  return isFlattened && result.callee !== undefined
    ? plainReading(functions[result.callee], functions)
    : undefined;
}
