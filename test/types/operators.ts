import type { Readable } from 'node:stream';
import {
  Dataset,
  type Cardinality,
  type Context,
  type DatasetIterator,
  type MillraceError,
} from '../../src/index.ts';
import { datasetOf, elementOf, typeOf } from './equality.ts';

interface Row {
  id: number;
  text: string;
}
const rows = datasetOf<Row>();

elementOf(rows.map((row) => row.text)).is<string>();
elementOf(rows.map(async ({ id }) => ({ id }))).is<{ id: number }>();
elementOf(rows.map(({ id }) => (id > 0 ? id : Promise.resolve('none')))).is<number | string>();
elementOf(rows.map(({ id, text }) => [id, text] as const)).is<readonly [number, string]>();
rows.map((_, context) => typeOf(context).is<Context>());
// @ts-expect-error: the function must take the element
rows.map((text: string) => text);
// @ts-expect-error: a misspelt option
rows.map((row) => row, { concurency: 2 });

elementOf(rows.filter(async ({ id }) => id > 0)).is<Row>();
elementOf(datasetOf<Row | null>().filter((row) => row !== null)).is<Row>();
elementOf(rows.takeWhile(({ id }) => id < 9)).is<Row>();
elementOf(rows.unique()).is<Row>();
elementOf(rows.unique(({ id }) => id)).is<Row>();

elementOf(rows.flatMap(({ text }) => text.split(' '))).is<string>();
elementOf(rows.flatMap(({ id }) => Dataset.range(id))).is<number>();
elementOf(rows.flatMap(async ({ id }) => (id > 0 ? Dataset.range(id) : []))).is<number>();
elementOf(rows.flatMap(({ id }) => [[id]])).is<number[]>();
elementOf(rows.interleave(async (row) => Dataset.of(row), { cycleLength: 2 })).is<Row>();
elementOf(rows.interleave(({ id }) => [id])).is<number>();
// @ts-expect-error: it returns a dataset or an array
rows.flatMap(({ text }) => text);

elementOf(rows.take(1).skip(1).repeat().shard(2, 0).shuffle(9).sample(0.5)).is<Row>();
elementOf(rows.cache().prefetch()).is<Row>();
elementOf(rows.ignoreErrors({ onError: (error) => typeOf(error).is<MillraceError>() })).is<Row>();
elementOf(rows.concat(Dataset.range(1))).is<Row | number>();
elementOf(rows.enumerate()).is<{ index: number; value: Row }>();
elementOf(rows.window(2)).is<Row[]>();

elementOf(rows.scan(0, (total, { id }) => [total + id, `${total}`])).is<string>();
elementOf(rows.scan({ seen: 0 }, async ({ seen }, row) => [{ seen: seen + 1 }, row])).is<Row>();
// @ts-expect-error: the state keeps its type
rows.scan(0, (_, { text }) => [text, text]);

typeOf(await rows.toArray()).is<Row[]>();
typeOf(await rows.count()).is<number>();
typeOf(await rows.reduce(async (total, { id }) => total + id, 0)).is<number>();
typeOf(rows.toReadable()).is<Readable>();
typeOf(rows.cardinality).is<Cardinality>();
// @ts-expect-error: shared output does not outlast the next element
await rows.toArray({ output: 'shared' });

const iterator = rows.iterator({ restore: undefined });
typeOf(iterator).is<DatasetIterator<Row>>();
typeOf(iterator.save()).is<Uint8Array>();
typeOf((await iterator.next()).value).is<Row | undefined>();
for await (const row of rows) typeOf(row).is<Row>();
for await (const chunk of iterator.chunks()) typeOf(chunk).is<Row[]>();

typeOf<Dataset<{ id: number }>>(rows);
// @ts-expect-error: a dataset is no more specific than its elements
typeOf<Dataset<Row>>(datasetOf<{ id: number }>());
