import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { nodeOf } from '../../src/graph/node.ts';
import * as millrace from '../../src/index.ts';
import { decodeImage } from '../../src/kernels/image/index.ts';
import { tokenize } from '../../src/kernels/text/index.ts';
import { fileNames } from '../../src/operators/index.ts';
import {
  encodeExample,
  fromGraphDef,
  parseExample,
  parseSequenceExample,
} from '../../src/tensorflow/index.ts';
import * as k from './kernels.ts';

const { Dataset, inline, Tensor } = millrace;

export const KERNEL_ROOT = new URL('.', import.meta.url);

const cwd = 'test/fixtures/formats';
const six = () => Dataset.range(6);
const RED_PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAACXBIWXMAAAPoAAAD6AG1e1JrAAAADElEQVQImWP4z8AAAAMBAQCc479ZAAAAAElFTkSuQmCC',
  'base64',
);

/** A graph holds its folder as an absolute path, so the stored ones have the root and read no file. */
const graph = (name: string) =>
  fromGraphDef(
    readFileSync(new URL(`../../../test/fixtures/graphs/more/${name}.pb`, import.meta.url)),
    { cwd: '/' },
  );

/** Between them they have every op and every built-in kernel. Most draw without a seed. */
export const examples: Record<string, () => millrace.Dataset<unknown>> = {
  sources: () =>
    Dataset.zip({
      range: Dataset.range(2n ** 60n, 2n ** 61n, 3n, { dtype: 'int64' }),
      counter: Dataset.counter(5, -2, { dtype: 'int32' }),
      random: Dataset.random(),
      of: Dataset.of(new Map([[1n, new Date(5)]])).repeat(),
      from: Dataset.from({ x: Tensor.from([[1], [2], [3]], 'int8'), y: ['a', '\ud800', 'c'] }),
      generated: Dataset.fromGenerator(k.letters, { resumable: true }),
    }),
  mixtures: () =>
    Dataset.chooseFrom(
      [
        Dataset.sampleFrom([six(), six().skip(5), Dataset.counter(100)], { weights: [1, 0, 2] }),
        six(),
      ],
      Dataset.from([0, 0, 1]).repeat(4),
      { stopOnEmpty: true },
    ).concat(six().skip(4)),
  positions: () =>
    Dataset.range(60)
      .shuffle(9)
      .sample(0.7, { seed: [1, 2n] })
      .shard(2, 1)
      .take(9)
      .cache()
      .enumerate(3)
      .prefetch(2),
  hint: () => Dataset.range(9).shardHint().map(k.plus.with(1)),
  functions: () =>
    six()
      .flatMap(k.upTo)
      .unique(k.plus.with(1))
      .interleave(k.upTo, { cycleLength: 2, blockLength: 2 })
      .filter(k.below.with(3))
      .map(k.jitter, { concurrency: 2, retries: 1, timeoutMs: 60_000, name: 'x:1' })
      .takeWhile(k.below.with(2000))
      .map(k.grouped.inner.negate, { spec: { dtype: 'int32', shape: [] } })
      .scan(0, k.sum as never)
      .map(inline((x: unknown, { args }) => [x, args], 'inline')),
  failures: () => six().map(k.invert).ignoreErrors({ limit: 1, onError: k.hear }),
  batches: () =>
    Dataset.range(20)
      .batch(3, { dtypes: 'int16', dropRemainder: true })
      .rebatch(4)
      .unbatch()
      .groupByWindow(k.parity as never, 2)
      .window(2, { shift: 3, stride: 2 }),
  padding: () => {
    const lists = six().map(k.ones);
    return Dataset.zip([
      lists.paddedBatch(2, { padValue: -1, padTo: [6] }),
      lists.bucketByLength({ boundaries: [3], batchSizes: [2, 1], length: k.lengthOf }),
      lists.pack({ length: 5, strategy: 'firstFit', dtype: 'int32' }),
    ]);
  },
  files: () => {
    const paths = Dataset.listFiles(['text/lf.txt', 'text/crlf.txt'], { cwd, shuffle: true });
    return millrace.readLines(Dataset.wrap<string>(fileNames(nodeOf(paths)!, {})), {
      cycleLength: 2,
    });
  },
  globalShuffle: () => six().map(k.jitter).globalShuffle({ reshuffle: false }),
  readArrow: () => millrace.readArrow('arrow/flat.arrow', { cwd }).take(2),
  readCsv: () => millrace.readCsv('csv/tabs.tsv', { cwd, delimiter: '\t', header: false }),
  readFixedLength: () =>
    millrace.readFixedLength('fixed_length/plain.bin', { cwd, recordBytes: 7 }),
  readJsonLines: () => millrace.readJsonLines(['jsonl/basic.jsonl.gz'], { cwd }).take(2),
  readNpy: () => millrace.readNpy(`${cwd}/npy/float32.npy`),
  readParquet: () => millrace.readParquet('parquet/flat_none.parquet', { cwd }).take(2),
  readWebDataset: () => millrace.readWebDataset('webdataset/ustar.tar', { cwd }).take(2),
  load: () => Dataset.load('finished', { cwd: 'test/fixtures/written' }),
  diskCache: () => six().map(k.jitter).cache('cache', { key: 2 }),
  sequences: () =>
    millrace
      .readTFRecords('example/sequence.tfrecord', { cwd })
      .map(
        parseSequenceExample({ context: { absent: { dtype: 'int64', shape: [], default: 7n } } }),
      ),
  examples: () =>
    Dataset.from([{ x: 1.5 }, { x: 2 }])
      .map(encodeExample)
      .map(parseExample({ x: { dtype: 'float32', shape: [] } })),
  graphs: () => Dataset.zip([graph('nested'), graph('components')]),
  unreadGraphs: () =>
    Dataset.zip(['too_short', 'bare_reader', 'selected_records'].map(graph)).take(0),
  tokens: () => Dataset.from(['a b', 'c a']).map(tokenize({ vocabulary: ['b', 'a'] })),
  images: () =>
    Dataset.from([RED_PIXEL, RED_PIXEL]).map(decodeImage({ size: [1, 1], dtype: 'uint8' })),
};

/** The iterator's options for an example. Only a host can read a hint. */
export const optionsOf = (name: string, threads = 0): millrace.IteratorOptions =>
  name === 'hint' ? { threads, shard: { count: 2, index: 1, policy: 'hint' } } : { threads };

export interface Recorded {
  bytes: string;
  /** Saved after one element. */
  checkpoint: string;
  elements: string[];
}

export const FOLDER = 'test/fixtures/pipelines';

/** These are never recorded again, since users hold the like. */
export const recorded = readdirSync(FOLDER).flatMap((file) =>
  Object.entries<Recorded>(JSON.parse(readFileSync(join(FOLDER, file), 'utf8'))),
);

export const spell = (element: unknown): string =>
  JSON.stringify(element, (_, value: unknown) => {
    if (value instanceof Tensor) return [value.dtype, value.toArray()];
    const isForeign = value === undefined || typeof value === 'bigint' || value instanceof Map;
    return isForeign ? inspect(value) : value;
  });
