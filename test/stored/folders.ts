import { setTimeout as sleep } from 'node:timers/promises';
import { CheckpointStore, Dataset, type WriteOptions } from '../../src/index.ts';
import { parseExample } from '../../src/tensorflow/index.ts';
import { HERE, interrupt } from '../io/writing/helpers.ts';
import { readSome } from '../support/resume.ts';

interface FolderSample {
  /** Runs once, to record the sample. */
  make(folder: string): Promise<unknown>;
  /** What a later release must get from a copy. */
  open(folder: string): Promise<unknown>;
}

/** It draws without a seed, so a job that starts afresh gives another answer. */
const job = () =>
  Dataset.zip({ id: Dataset.from('abcde'.split('')).shuffle(5), draw: Dataset.random() }).map(
    ({ id, draw }) => ({ txt: id, json: String(draw) }),
  );

const load = (folder: string) => Dataset.load(folder).toArray(HERE);

function written(options: WriteOptions, stopAfter = Infinity): FolderSample {
  const settings = { ...HERE, shardSize: stopAfter === Infinity ? 5 : 2, ...options };
  return {
    make: (folder) => interrupt(job(), folder, stopAfter, settings),
    open: (folder) =>
      job()
        .write(folder, settings)
        .then(() => load(folder)),
  };
}

const host = (index: number): WriteOptions => ({ ...HERE, seed: 1, shard: { count: 2, index } });

// A cache's name follows the text of its functions, so these have only millrace's own.
const drawn = (folder: string) => Dataset.random().take(9000).cache(folder);
const failing = (folder: string) =>
  Dataset.zip([
    Dataset.random(),
    Dataset.from([Buffer.of(), Buffer.of(255), Buffer.of()]).map(
      parseExample({ x: { dtype: 'int64', shape: [], default: 7n } }),
    ),
  ]).cache(folder);

async function elementsAndFailures(dataset: Dataset<unknown>): Promise<unknown> {
  const failures: unknown[] = [];
  const onError = ({ code, index }: { code: string; index?: number }) =>
    failures.push([code, index]);
  return { elements: await dataset.ignoreErrors({ onError }).toArray(HERE), failures };
}

const shuffled = () => Dataset.range(9).shuffle(9);

/** By the names of their folders. None may ever change. */
export const folders: Record<string, FolderSample> = {
  msgpack: written({ format: 'msgpack' }),
  'msgpack-zstd-unfinished': written({ format: 'msgpack', compression: 'zstd' }, 1),
  jsonl: written({ format: 'jsonl' }),
  'jsonl-gzip-unfinished': written({ format: 'jsonl', compression: 'gzip' }, 1),
  tfrecord: written({ format: 'tfrecord' }),
  'tfrecord-zlib-unfinished': written({ format: 'tfrecord', compression: 'zlib' }, 1),
  webdataset: written({ format: 'webdataset' }),
  'webdataset-gzip-unfinished': written({ format: 'webdataset', compression: 'gzip' }, 1),
  parquet: written({ format: 'parquet' }),
  'parquet-none': written({ format: 'parquet', compression: 'none' }),
  'parquet-gzip': written({ format: 'parquet', compression: 'gzip' }),
  'parquet-zstd-unfinished': written({ format: 'parquet', compression: 'zstd' }, 1),

  'hosts-unfinished': {
    async make(folder) {
      await job().write(folder, { ...host(0), shardSize: 1 });
      await interrupt(job(), folder, 1, { ...host(1), shardSize: 1 });
    },
    async open(folder) {
      for (const index of [0, 1]) await job().write(folder, { ...host(index), shardSize: 1 });
      return load(folder);
    },
  },

  'cache-with-failures': {
    make: (folder) => elementsAndFailures(failing(folder)),
    open: (folder) => elementsAndFailures(failing(folder)),
  },
  'cache-unfinished': {
    async make(folder) {
      await using iterator = drawn(folder).iterator(HERE);
      await readSome(iterator, 1);
      // A shard is committed with the first chunk after ten seconds.
      await sleep(10_100);
      await readSome(iterator, 1500);
    },
    open: async (folder) => (await drawn(folder).toArray(HERE)).filter((_, i) => i % 1000 === 0),
  },

  'checkpoint-store': {
    async make(folder) {
      const store = new CheckpointStore(folder);
      await using iterator = shuffled().iterator(HERE);
      await store.save(Buffer.from('bytes of the caller'), { step: 1 });
      // The last save has the lower step.
      for (const step of [900, 30]) {
        await readSome(iterator, 2);
        await store.save(iterator.save(), { step });
      }
    },
    async open(folder) {
      const store = new CheckpointStore(folder);
      const rest = (restore?: Uint8Array) => shuffled().toArray({ ...HERE, restore });
      return [
        await store.get(1),
        await rest(await store.get(900)),
        await rest(await store.latest()),
      ];
    },
  },
};
