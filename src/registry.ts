import { asDataset } from './graph/node.ts';
import type { Node } from './graph/operator.ts';
import { checkOptionNames } from './graph/params.ts';
import { arrowNode } from './io/arrow/node.ts';
import { diskCache } from './io/cache/node.ts';
import { csvNode } from './io/csv/node.ts';
import { fileList, inputFileList } from './io/file-list.ts';
import { fixedLengthNode } from './io/fixed-length/node.ts';
import { jsonLinesNode } from './io/jsonl/node.ts';
import { linesNode } from './io/lines/node.ts';
import { npyNode } from './io/npy/node.ts';
import { parquetNode } from './io/parquet/node.ts';
import { tfrecordsNode } from './io/tfrecord/node.ts';
import { webDatasetNode } from './io/webdataset/node.ts';
import { shardList, shardsNode } from './io/written/node.ts';
import * as ops from './operators/index.ts';
import {
  source,
  unary,
  type Builder,
  type Registry,
  type Unchecked,
} from './serialization/builder.ts';

const reader = (build: (files: unknown, options: never) => Node): Builder =>
  unary((files, options) => build(asDataset(files), options as never));

/** Some datasets, and then the choices among them. */
const choosing = (build: Builder['build']): Builder => ({
  arity: (_, count) => Math.max(2, count),
  build,
});

/** `Dataset.listFiles` has `patterns`. A reader makes one with `files`, and `load` with `directory`. */
function listFiles({ patterns, ...rest }: Unchecked): Node {
  if (patterns !== undefined) return fileList(patterns, rest);
  const { files, directory, cwd } = rest;
  checkOptionNames(rest, [files === undefined ? 'directory' : 'files', 'cwd', 'name']);
  return files === undefined ? shardList(directory, cwd) : inputFileList(files, cwd);
}

function zip(inputs: readonly Node[], { keys, ...rest }: Unchecked): Node {
  const datasets = inputs.map(asDataset);
  if (keys === undefined) return ops.zip(datasets, rest);
  return ops.zip(Object.fromEntries(datasets.map((dataset, i) => [keys[i], dataset])), rest);
}

/** Stored pipelines hold these ops and the names of their arguments, so neither may ever change. */
const builders: Readonly<Record<string, Builder>> = {
  counter: source(({ start, step, ...rest }) => ops.counter(start, step, rest)),
  from: source(({ data, ...rest }) => ops.from(data, rest)),
  fromGenerator: source(({ generate, ...rest }) => ops.fromGenerator(generate, rest)),
  listFiles: source(listFiles),
  of: source(({ value, ...rest }) => ops.of(value, rest)),
  random: source(ops.random),
  range: source(({ start, stop, step, ...rest }) => ops.range(start, stop, step, rest)),
  weightedChoices: source(({ weights, ...rest }) => ops.weightedChoices(weights, rest)),

  load: unary(shardsNode),
  readArrow: reader(arrowNode),
  readCsv: reader(csvNode),
  readFixedLength: reader(fixedLengthNode),
  readJsonLines: reader(jsonLinesNode),
  readLines: reader(linesNode),
  readNpy: reader(npyNode),
  readParquet: reader(parquetNode),
  readTFRecords: reader(tfrecordsNode),
  readWebDataset: reader(webDatasetNode),

  batch: unary((input, { size, ...rest }) => ops.batch(input, size, rest)),
  bucketByLength: unary((input, options) => ops.bucketByLength(input, options as never)),
  cache: unary((input, { directory, ...rest }) =>
    directory === undefined ? ops.cache(input, rest) : diskCache(input, directory, rest),
  ),
  enumerate: unary((input, { start, ...rest }) => ops.enumerate(input, start, rest)),
  fileNames: unary(ops.fileNames),
  filter: unary((input, { predicate, ...rest }) => ops.filter(input, predicate, rest)),
  flatMap: unary((input, { fn, ...rest }) => ops.flatMap(input, fn, rest)),
  globalShuffle: unary(ops.globalShuffle),
  groupByWindow: unary((input, { key, size, ...rest }) =>
    ops.groupByWindow(input, key, size, rest),
  ),
  ignoreErrors: unary(ops.ignoreErrors),
  imported: unary(ops.imported),
  interleave: unary((input, { fn, ...rest }) => ops.interleave(input, fn, rest)),
  map: unary((input, { fn, ...rest }) => ops.map(input, fn, rest)),
  pack: unary((input, options) => ops.pack(input, options as never)),
  paddedBatch: unary((input, { size, ...rest }) => ops.paddedBatch(input, size, rest)),
  prefetch: unary((input, { size, ...rest }) => ops.prefetch(input, size, rest)),
  rebatch: unary((input, { size, ...rest }) => ops.rebatch(input, size, rest)),
  repeat: unary((input, { count, ...rest }) => ops.repeat(input, count, rest)),
  sample: unary((input, { rate, ...rest }) => ops.sample(input, rate, rest)),
  scan: unary((input, { initial, step, ...rest }) => ops.scan(input, initial, step, rest)),
  shard: unary((input, { count, index, ...rest }) => ops.shard(input, count, index, rest)),
  shardHint: unary(ops.shardHint),
  shuffle: unary((input, { bufferSize, ...rest }) => ops.shuffle(input, bufferSize, rest)),
  skip: unary((input, { count, ...rest }) => ops.skip(input, count, rest)),
  take: unary((input, { count, ...rest }) => ops.take(input, count, rest)),
  takeWhile: unary((input, { predicate, ...rest }) => ops.takeWhile(input, predicate, rest)),
  unbatch: unary(ops.unbatch),
  unique: unary((input, { key, ...rest }) => ops.unique(input, key, rest)),
  window: unary((input, { size, ...rest }) => ops.window(input, size, rest)),

  chooseFrom: choosing((inputs, options) =>
    ops.chooseFrom(inputs.slice(0, -1).map(asDataset), asDataset(inputs.at(-1)!), options),
  ),
  concat: { arity: () => 2, build: ([a, b], options) => ops.concat(a, asDataset(b), options) },
  sampleFrom: choosing(ops.mix),
  zip: { arity: ({ keys }, count) => (Array.isArray(keys) ? keys.length : count), build: zip },
};

export const registry: Registry = new Map(Object.entries(builders));
