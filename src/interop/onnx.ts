import type { DTypeOf } from '../element-types.ts';
import { show } from '../errors.ts';
import { isRecord, mapFields, type FieldPath } from '../tensor/structure.ts';
import { adaptLeaf, cannotConvert, type Target } from './leaves.ts';
import { loadOnnx, type Ort } from './packages.ts';

/** What `toOnnx` makes of a `T`: a tensor for each field of a record, or else one tensor. */
export type OnnxFeeds<T> = unknown extends T
  ? Record<string, Ort.Tensor>
  : [DTypeOf<T>] extends [never]
    ? { -readonly [Name in keyof T]: Ort.Tensor }
    : Ort.Tensor;

const ONNX: Target = {
  name: 'ONNX Runtime',
  dtypeFor: (dtype) => (dtype === 'bytes' ? undefined : dtype),
  // Its binding passes text on as a C string in UTF-8.
  keeps: (text) => text.isWellFormed() && !text.includes('\0'),
};

/** The feeds for `session.run`, named as the batch's fields. Dtypes and shapes stay as they are. */
export function toOnnx<T>(batch: T): OnnxFeeds<T> {
  return (isRecord(batch) ? mapFields(batch, toFeed) : toFeed(batch, '')) as OnnxFeeds<T>;
}

function toFeed(value: unknown, path: FieldPath): Ort.Tensor {
  const tensor = adaptLeaf(value, path, ONNX);
  if (tensor === undefined) {
    throw cannotConvert(path, ONNX, `each input is one tensor, but this is ${show(value)}.`);
  }
  const { Tensor } = loadOnnx();
  const { dtype, data, shape } = tensor;
  return new Tensor(dtype as Ort.Tensor.Type, data as Ort.Tensor.DataType, [...shape]);
}
