import { setImmediate as turn } from 'node:timers/promises';
import { nodeOf } from '../../src/graph/node.ts';
import * as millrace from '../../src/index.ts';
import { fileNames, imported } from '../../src/operators/index.ts';
import { jitter, upTo } from '../serialization/kernels.ts';

const { Dataset } = millrace;

/** `folder` holds the files of `inputs.tar.gz`, which are several blocks long. */
type Build = (folder: string) => millrace.Dataset<unknown>;

const twelve = () => Dataset.range(12);
const lists = () => Dataset.range(24).map((x) => Array.from({ length: 1 + (x % 4) }, () => x));
const ids = (records: millrace.Dataset<unknown>) => records.map((x) => (x as { id: unknown }).id);
const heads = (records: millrace.Dataset<string | Uint8Array>) =>
  records.map((record) => record.slice(0, 3).toString());

function unlessThird(x: number): number {
  if (x % 3 === 2) throw new RangeError(`No ${x}.`);
  return x;
}

/**
 * A pipeline for each op, whose checkpoints are stored. A title begins with its op. None may ever
 * change. Most draw without a seed, so they give the stored elements only by their checkpoints.
 */
export const positions: Record<string, Build> = {
  counter: () => Dataset.counter(5, 3).take(6),
  from: () => Dataset.from('abcdef'.split('')),
  fromGenerator: () => Dataset.fromGenerator(() => 'abcdef'),
  'fromGenerator, resumable': () =>
    Dataset.fromGenerator((start) => 'abcdef'.slice(start), { resumable: true }),
  listFiles: (cwd) =>
    Dataset.listFiles('records.*', { cwd, shuffle: true }).map((path) => path.split('.').at(-1)),
  of: () => Dataset.of('a').repeat(6),
  random: () => Dataset.random().take(6),
  range: () => Dataset.range(30n, 0n, -5n, { dtype: 'int64' }),
  weightedChoices: () => Dataset.sampleFrom([twelve(), twelve().skip(6)], { weights: [3, 1] }),

  load: (cwd) => ids(Dataset.load('written', { cwd, cycleLength: 2 })),
  readArrow: (cwd) => ids(millrace.readArrow('records.arrow', { cwd })),
  'readArrow, a stream with dictionaries': (cwd) =>
    ids(millrace.readArrow('records.arrows', { cwd })),
  readCsv: (cwd) => ids(millrace.readCsv('records.csv', { cwd })),
  readFixedLength: (cwd) =>
    heads(millrace.readFixedLength('records.txt', { cwd, recordBytes: 32_768 })),
  readJsonLines: (cwd) => ids(millrace.readJsonLines('records.jsonl', { cwd })),
  readLines: (cwd) => heads(millrace.readLines('records.txt', { cwd })),
  'readLines, compressed': (cwd) => heads(millrace.readLines('records.txt.gz', { cwd })),
  'readLines, globally shuffled': (cwd) =>
    heads(millrace.readLines('records.txt', { cwd }).globalShuffle()),
  readNpy: (cwd) => millrace.readNpy<millrace.Tensor>('records.npy', { cwd }).map((x) => x.data[0]),
  readParquet: (cwd) => ids(millrace.readParquet('records.parquet', { cwd })),
  readTFRecords: (cwd) => heads(millrace.readTFRecords('records.tfrecord', { cwd })),
  readWebDataset: (cwd) => millrace.readWebDataset('records.tar', { cwd }).map((x) => x.__key__),

  batch: () => twelve().batch(2),
  bucketByLength: () => lists().bucketByLength({ boundaries: [2, 4], batchSizes: [4, 3, 2] }),
  cache: () => Dataset.range(5).map(jitter).cache().repeat(2),
  'cache, on disk': (folder) => Dataset.range(5).map(jitter).cache(`${folder}/cache`).repeat(2),
  enumerate: () => Dataset.range(6).enumerate(4),
  fileNames: (cwd) => {
    const paths = nodeOf(Dataset.listFiles('records.{csv,txt}', { cwd }))!;
    return heads(millrace.readLines(Dataset.wrap<string>(fileNames(paths, {}))));
  },
  filter: () => twelve().filter((x) => x % 3 > 0),
  flatMap: () => Dataset.range(6).flatMap(upTo),
  globalShuffle: () => twelve().globalShuffle(),
  groupByWindow: () => Dataset.range(20).groupByWindow((x) => x % 3, 3),
  ignoreErrors: () => Dataset.range(24).map(unlessThird).ignoreErrors({ limit: 8 }).shuffle(4),
  imported: () => Dataset.wrap(imported(nodeOf(twelve())!, {})),
  interleave: () => Dataset.range(7).interleave(upTo, { cycleLength: 3, blockLength: 2 }),
  map: () => twelve().map(jitter),
  pack: () => lists().pack({ length: 7 }),
  'pack, first fit': () => lists().pack({ length: 7, strategy: 'firstFit' }),
  paddedBatch: () => lists().paddedBatch(4),
  prefetch: () => twelve().prefetch(3).shuffle(3),
  rebatch: () => Dataset.range(30).batch(7).rebatch(3),
  repeat: () => Dataset.range(4).shuffle(4).repeat(4),
  sample: () => Dataset.range(30).sample(0.5),
  scan: () => twelve().scan(0, (sum, x) => [sum + x, sum]),
  shard: () => Dataset.range(30).shard(3, 1),
  shardHint: () => twelve().shardHint().shuffle(3),
  shuffle: () => Dataset.range(20).shuffle(5),
  skip: () => twelve().skip(3),
  take: () => twelve().take(9),
  takeWhile: () => twelve().takeWhile((x) => x < 9),
  unbatch: () => Dataset.range(14).batch(4).unbatch(),
  unique: () => Dataset.from([1, 2, 1, 3, 2, 4, 1, 5, 3, 6]).unique(),
  window: () => Dataset.range(20).window(3, { shift: 2, stride: 2 }),

  chooseFrom: () =>
    Dataset.chooseFrom([Dataset.range(2), twelve()], Dataset.from([0, 1]).repeat(9)),
  concat: () => Dataset.range(5).concat(Dataset.range(10, 15)),
  sampleFrom: () => Dataset.sampleFrom([Dataset.range(2), twelve()]),
  zip: () => Dataset.zip({ a: twelve(), b: twelve().shuffle(3) }),
};

async function* ticks() {
  for (;;) yield turn().then(turn);
}

/** Pulled one element at a time. In one chunk, every mark would be the start and a skip. */
export function paced(title: string, folder: string): millrace.Dataset<unknown> {
  const dataset = positions[title](folder);
  // Hosts refuse a zip of inputs with and without a hint.
  if (title === 'shardHint') return dataset;
  const pace = Dataset.fromGenerator(ticks, { resumable: true });
  return Dataset.zip([pace, dataset]).map(([, element]) => element);
}

export const opOf = (title: string): string => title.split(',')[0];

/** Only a host can read a hint. */
export const optionsOf = (title: string): millrace.IteratorOptions =>
  title === 'shardHint' ? { shard: { count: 2, index: 1, policy: 'hint' } } : {};
