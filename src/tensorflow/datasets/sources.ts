import { invalidArgument } from '../../errors.ts';
import * as ops from '../../operators/index.ts';
import { scalarSpec } from '../../tensor/spec.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { toTensor, type Value } from '../math/values.ts';
import { elementOf, Handle, scalar, tensorTypes, type DatasetOp } from './handle.ts';
import { castInt64 } from './helpers.ts';

export const rangeDataset: DatasetOp = (inputs, { name, components = ['int64'] }) => {
  const [start, stop, step] = ['start', 'stop', 'step'].map((what, i) => scalar(what, inputs[i]));
  const [dtype] = tensorTypes(components);
  if (dtype === 'bool' || dtype === 'bytes') throw invalidArgument(`it cannot count in ${dtype}.`);
  const counted = ops.range(start, stop, step, { name, dtype: 'int64' });
  if (dtype === 'int64') return new Handle(counted, [dtype]);
  const options = { name: `${name}/cast`, spec: scalarSpec(dtype) };
  return new Handle(ops.map(counted, castInt64.with(dtype), options), [dtype]);
};

/** `toColumn` makes the rows of a component. Slices of tensors keep their dtypes in the spec. */
const slicing =
  (toColumn: (component: Tensor) => Tensor): DatasetOp =>
  (inputs, { name, components = [] }) => {
    const types = tensorTypes(components);
    const columns = inputs.map((value, i) => toColumn(toTensor(value as Value, types[i])));
    return new Handle(ops.from(elementOf(columns), { name }), types);
  };

export const tensorSliceDataset = slicing((tensor) => tensor);

export const tensorDataset = slicing(
  ({ dtype, data, shape }) => new Tensor(dtype, data, [1, ...shape]),
);
