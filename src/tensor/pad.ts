import { storeValues } from './convert.ts';
import { isPacked, type DType, type TensorData } from './dtypes.ts';
import { sizeOf, type Flattened } from './nested.ts';

/** A row of a tensor that is being filled. */
interface Row {
  readonly dtype: DType;
  readonly data: TensorData[DType];
  readonly offset: number;
  readonly shape: readonly number[];
}

/** Sets every entry to `padValue`, which defaults to zero or the empty string. */
export function fillWithPadding(
  dtype: DType,
  data: TensorData[DType],
  padValue: unknown,
  subject: () => string,
): void {
  if (data.length === 0) return;
  const given = padValue ?? (isPacked(dtype) ? 0 : '');
  const value = dtype === 'bytes' && typeof given === 'string' ? Buffer.from(given) : given;
  storeValues(dtype, data, 0, [value], () => `the padValue of ${subject()}`);
  (data as unknown[]).fill(data[0]);
}

/** Writes `leaf` into the leading corner of a row that is at least as large in every dimension. */
export function storePadded(leaf: Flattened, row: Row, subject: () => string): void {
  const { values, shape } = leaf;
  if (values.length === 0) return;
  const write = (axis: number, from: number, to: number): void => {
    const fromStride = sizeOf(shape.slice(axis + 1));
    const toStride = sizeOf(row.shape.slice(axis + 1));
    if (fromStride === toStride) {
      const run = (values as unknown[]).slice(from, from + shape[axis] * fromStride);
      storeValues(row.dtype, row.data, to, run, subject);
      return;
    }
    for (let i = 0; i < shape[axis]; i++) write(axis + 1, from + i * fromStride, to + i * toStride);
  };
  if (shape.every((size, axis) => axis === 0 || size === row.shape[axis])) {
    storeValues(row.dtype, row.data, row.offset, values, subject);
  } else write(0, 0, row.offset);
}
