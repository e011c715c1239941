import { Dataset, readLines, Tensor } from '../../src/index.ts';
import { datasetOf, elementOf, typeOf } from './equality.ts';

// @ts-expect-error: the check itself tells a wider type apart
elementOf(Dataset.range(3)).is<number | string>();
// @ts-expect-error: and `any`
typeOf(JSON.parse('1')).is<number>();

elementOf(Dataset.range(3)).is<number>();
elementOf(Dataset.range(1, 9, 2, { dtype: 'int32' })).is<number>();
elementOf(Dataset.range(3, { dtype: 'int64' })).is<bigint>();
elementOf(Dataset.range(1n, 9n, 1n, { dtype: 'int64' })).is<bigint>();
// @ts-expect-error: a range has numbers
Dataset.range(3, { dtype: 'string' });
elementOf(Dataset.counter()).is<number>();
elementOf(Dataset.counter(0, 1, { dtype: 'int64' })).is<bigint>();
elementOf(Dataset.random({ seed: [1, 2] })).is<number>();
elementOf(Dataset.of({ id: 1 })).is<{ id: number }>();

elementOf(Dataset.from(['a', 'b'])).is<string>();
elementOf(Dataset.from([{ id: 1 }])).is<{ id: number }>();
elementOf(Dataset.from([[1], [2, 3]])).is<number[]>();
elementOf(Dataset.from(['a', 'b'] as const)).is<'a' | 'b'>();
elementOf(Dataset.from(new Float32Array(2))).is<number>();
elementOf(Dataset.from(new BigInt64Array(2))).is<bigint>();
elementOf(Dataset.from(Tensor.from([[1]], 'int32'))).is<number | Tensor<'int32'>>();
elementOf(Dataset.from({ x: [[1]], meta: { label: ['a'] } })).is<{
  x: number[];
  meta: { label: string };
}>();
interface Table {
  readonly ids: Int32Array;
  readonly names: readonly string[];
}
declare const table: Table;
elementOf(Dataset.from(table)).is<{ ids: number; names: string }>();
// @ts-expect-error: a scalar has no rows
Dataset.from(1);
// @ts-expect-error: nor has a scalar field
Dataset.from({ x: [1], y: 1 });
// @ts-expect-error: other iterables go through fromGenerator
Dataset.from(new Set([1]));

elementOf(Dataset.fromGenerator(() => new Set(['a']))).is<string>();
elementOf(
  Dataset.fromGenerator(async function* (start) {
    yield { start };
  }),
).is<{ start: number }>();
elementOf(Dataset.fromGenerator(async () => ['a'])).is<string>();

elementOf(Dataset.listFiles(['*.jpg', new URL('file:///a')])).is<string>();
elementOf(readLines('*.txt')).is<string>();
elementOf(readLines(Dataset.listFiles('*'), { encoding: 'latin1' })).is<string>();
elementOf(readLines('*.txt', { encoding: 'bytes' })).is<Buffer>();
declare const encoding: string;
elementOf(readLines('*.txt', { encoding })).is<string | Buffer>();
// @ts-expect-error: paths are strings
readLines(Dataset.range(3));

const numbers = datasetOf<number>();
const words = datasetOf<string>();
elementOf(Dataset.zip({ id: numbers, word: words })).is<{ id: number; word: string }>();
elementOf(Dataset.zip([numbers, words])).is<[number, string]>();
// @ts-expect-error: an array is not a dataset
Dataset.zip({ id: [1] });
elementOf(Dataset.sampleFrom([numbers, words], { weights: [1, 2] })).is<number | string>();
elementOf(Dataset.chooseFrom([numbers, words], numbers)).is<number | string>();
// @ts-expect-error: choices are whole numbers
Dataset.chooseFrom([numbers], words);

typeOf(Tensor.from([[1]])).is<Tensor<'float64'>>();
typeOf(Tensor.from([1n])).is<Tensor<'int64'>>();
typeOf(Tensor.from([true])).is<Tensor<'bool'>>();
typeOf(Tensor.from('a')).is<Tensor<'string'>>();
typeOf(Tensor.from([1], 'uint8').data).is<Uint8Array>();
typeOf(new Tensor('float32', new Float32Array(1))).is<Tensor<'float32'>>();
// @ts-expect-error: the data must be of the dtype
typeOf(new Tensor('float32', new Int32Array(1)));

export const fromList = <T>(items: readonly T[]): Dataset<T> => Dataset.from(items);

export function inGenericCode<T>(first: Dataset<T>, second: Dataset<T>): Dataset<{ mixed: T }> {
  return Dataset.zip({ mixed: Dataset.sampleFrom([first, second]) });
}
