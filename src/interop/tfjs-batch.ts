import { show } from '../errors.ts';
import { extendPath, isRecord, mapFields, type FieldPath } from '../tensor/structure.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { adaptLeaf, cannotConvert, type Target } from './leaves.ts';
import { loadTfjs, type Tf } from './packages.ts';

const TFJS: Target = {
  name: 'TensorFlow.js',
  dtypeFor: (dtype) => (dtype === 'float64' ? 'float32' : dtype.includes('int') ? 'int32' : dtype),
  keeps: (text) => text.isWellFormed(),
};

type Maker = () => Tf.TensorContainer;

/**
 * An element with tfjs tensors for leaves, each of which is added to `made`. `fitDataset` disposes
 * only the tensors that its model takes, so those of a record's field are made when it is first read.
 */
export function toTfjsBatch(element: unknown, made: Tf.Tensor[]): Tf.TensorContainer {
  // Every leaf is checked before any tensor is made, so a refusal leaves none behind.
  function prepare(value: unknown, path: FieldPath): Maker {
    if (isRecord(value)) {
      const fields = mapFields(value, (field, key) => prepare(field, extendPath(path, key)));
      return () => Object.defineProperties({}, mapFields(fields, madeOnRead));
    }
    const leaf = adaptLeaf(value, path, TFJS);
    if (leaf !== undefined) return () => made[made.push(wrap(leaf)) - 1];
    if (Array.isArray(value)) {
      const items = Array.from(value, (item, index) => prepare(item, extendPath(path, index)));
      return () => items.map((make) => make());
    }
    throw cannotConvert(
      path,
      TFJS,
      `${show(value)} is not a tensor, nor a record or list of them.`,
    );
  }
  return prepare(element, '')();
}

function madeOnRead(make: Maker): PropertyDescriptor {
  let held: { value: unknown } | undefined;
  return {
    enumerable: true,
    configurable: true,
    get: () => (held ??= { value: make() }).value,
    set: (value: unknown) => void (held = { value }),
  };
}

function wrap({ dtype, data, shape }: Tensor): Tf.Tensor {
  const tf = loadTfjs();
  const stored = (dtype === 'bytes' ? 'string' : dtype) as Tf.DataType;
  // The first read may be inside a `tidy`, which the batch outlives.
  return tf.keep(tf.tensor(data as Tf.TensorLike, [...shape], stored));
}
