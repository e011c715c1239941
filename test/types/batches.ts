import type { Batch, BatchOptions, NumericDType, PackedRow, Tensor } from '../../src/index.ts';
import { datasetOf, elementOf, typeOf } from './equality.ts';

type Numbers = Tensor<NumericDType>;
const batchOf = <T>() => datasetOf<T>().batch(2);

elementOf(batchOf<number>()).is<Numbers>();
elementOf(batchOf<bigint>()).is<Tensor<'int64'>>();
elementOf(batchOf<boolean>()).is<Tensor<'bool'>>();
elementOf(batchOf<'cat' | 'dog'>()).is<Tensor<'string'>>();
elementOf(batchOf<Buffer>()).is<Tensor<'bytes'>>();
elementOf(batchOf<Uint8Array>()).is<Tensor<'bytes'>>();
elementOf(batchOf<Int16Array>()).is<Tensor<'int16'>>();
elementOf(batchOf<Uint8ClampedArray>()).is<Tensor<'uint8'>>();
elementOf(batchOf<Tensor<'uint8'>>()).is<Tensor<'uint8'>>();
elementOf(batchOf<readonly number[][]>()).is<Numbers>();
elementOf(batchOf<[number, number]>()).is<Numbers>();
elementOf(batchOf<string[]>()).is<Tensor<'string'>>();
elementOf(batchOf<readonly [Float32Array, string]>()).is<[Tensor<'float32'>, Tensor<'string'>]>();
elementOf(batchOf<[number, string]>()).is<[Numbers, Tensor<'string'>]>();
elementOf(batchOf<Float32Array[]>()).is<Tensor<'float32'>[]>();
elementOf(batchOf<{ readonly box: { corner: number[] } }>()).is<{ box: { corner: Numbers } }>();
elementOf(batchOf<{ weight?: number }>()).is<{ weight?: Numbers }>();
elementOf(batchOf<{ label: string | null }>()).is<{ label: Tensor<'string'> }>();
elementOf(batchOf<unknown>()).is<unknown>();

interface Example {
  pixels: Float32Array;
  label: number;
  name: string;
}
interface Examples<Label> {
  pixels: Tensor<'float32'>;
  label: Label;
  name: Tensor<'string'>;
}
const examples = datasetOf<Example>();
const numbers = datasetOf<number>();
const vectors = datasetOf<Int32Array>();

elementOf(numbers.batch(2, { dtypes: 'int32' })).is<Tensor<'int32'>>();
elementOf(examples.batch(2, { dropRemainder: true })).is<Batch<Example>>();
elementOf(examples.batch(2, { dtypes: 'float32' })).is<Examples<Tensor<'float32'>>>();
elementOf(examples.batch(2, { dtypes: { label: 'int32' } })).is<Examples<Tensor<'int32'>>>();
elementOf(datasetOf<{ inner: Example }>().batch(2, { dtypes: { inner: { label: 'int8' } } })).is<{
  inner: Examples<Tensor<'int8'>>;
}>();
elementOf(datasetOf<[number, string]>().batch(2, { dtypes: ['uint8', 'string'] })).is<
  [Tensor<'uint8'>, Tensor<'string'>]
>();
elementOf(examples.batch(2, { collate: false })).is<Example[]>();
declare const collate: boolean;
elementOf(numbers.batch(2, { collate })).is<number[] | Numbers>();
declare const options: BatchOptions;
elementOf(numbers.batch(2, options)).is<number[] | Tensor>();
// @ts-expect-error: no such dtype
numbers.batch(2, { dtypes: 'float' });
// @ts-expect-error: a misspelt option beside a right one
numbers.batch(2, { dtypes: 'int32', dropRemainders: true });

elementOf(vectors.paddedBatch(2, { padTo: 8 })).is<Tensor<'int32'>>();
elementOf(datasetOf<number[]>().paddedBatch(2, { dtypes: 'int64' })).is<Tensor<'int64'>>();
// @ts-expect-error: padding always collates
vectors.paddedBatch(2, { padTo: 8, collate: false });
elementOf(examples.groupByWindow(({ label }) => label, 2)).is<Examples<Numbers>>();
elementOf(examples.groupByWindow(({ name }) => name, 2, { collate: false })).is<Example[]>();
// @ts-expect-error: a key is a primitive
examples.groupByWindow(({ pixels }) => pixels, 2);
const buckets = { boundaries: [4], batchSizes: [2, 1] };
elementOf(vectors.bucketByLength(buckets)).is<Tensor<'int32'>>();
elementOf(
  examples.bucketByLength({
    ...buckets,
    length: ({ name }) => name.length,
    dtypes: { label: 'int8' },
  }),
).is<Examples<Tensor<'int8'>>>();

elementOf(vectors.unbatch()).is<number>();
elementOf(examples.window(2).unbatch()).is<Example>();
elementOf(batchOf<bigint>().unbatch()).is<bigint | Tensor<'int64'>>();
elementOf(batchOf<{ name: string }>().unbatch()).is<{ name: string | Tensor<'string'> }>();
elementOf(batchOf<[boolean, Buffer]>().unbatch()).is<
  [boolean | Tensor<'bool'>, Buffer | Tensor<'bytes'>]
>();
elementOf(batchOf<[{ flag: boolean }, string]>().unbatch()).is<
  [{ flag: boolean | Tensor<'bool'> }, string | Tensor<'string'>]
>();
elementOf(batchOf<{ name: string }>().unbatch().batch(2)).is<{ name: Tensor<'string'> }>();

elementOf(examples.batch(2).rebatch(3)).is<Examples<Numbers>>();
elementOf(datasetOf<number[]>().rebatch(3)).is<Numbers>();
elementOf(vectors.rebatch(3)).is<Tensor<'int32'>>();
elementOf(batchOf<[number, string]>().rebatch(3)).is<[Numbers, Tensor<'string'>]>();
elementOf(datasetOf<{ ids: bigint[] }>().rebatch(3)).is<{ ids: Tensor<'int64'> }>();
// Lists stay lists straight after window or { collate: false }, and are stacked anywhere else.
elementOf(examples.window(2).rebatch(3)).is<Example[] | Batch<Example>>();

elementOf(vectors.pack({ length: 8 })).is<PackedRow<'int32'>>();
elementOf(datasetOf<Buffer>().pack({ length: 8 })).is<PackedRow<'uint8'>>();
elementOf(datasetOf<number[]>().pack({ length: 8 })).is<PackedRow<NumericDType>>();
elementOf(vectors.pack({ length: 8, dtype: 'int64' })).is<PackedRow<'int64'>>();
for await (const rows of vectors.pack({ length: 8 }).batch(2)) {
  typeOf(rows.values).is<Tensor<'int32'>>();
}
