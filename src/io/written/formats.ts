import type { FileOptions } from '../file-options.ts';
import { jsonLinesFormat } from '../jsonl/format.ts';
import { jsonLinesShards } from '../jsonl/shards.ts';
import { msgpackFormat } from '../msgpack/format.ts';
import { msgpackShards } from '../msgpack/shards.ts';
import { parquetFormat } from '../parquet/format.ts';
import { parquetShards } from '../parquet/writing/shards.ts';
import type { Format } from '../reading/format.ts';
import { tfrecordFormat } from '../tfrecord/format.ts';
import { tfrecordShards } from '../tfrecord/shards.ts';
import { webDatasetFormat } from '../webdataset/format.ts';
import { webDatasetShards } from '../webdataset/shards.ts';
import type { ShardFormat } from '../writing/shard-format.ts';

export type WriteFormat = 'msgpack' | 'jsonl' | 'tfrecord' | 'parquet' | 'webdataset';

interface BothWays {
  readonly writing: ShardFormat;
  readonly reading: Format<FileOptions, unknown>;
}

export const FORMATS: Readonly<Record<WriteFormat, BothWays>> = {
  msgpack: { writing: msgpackShards, reading: msgpackFormat },
  jsonl: { writing: jsonLinesShards, reading: jsonLinesFormat },
  tfrecord: { writing: tfrecordShards, reading: tfrecordFormat },
  parquet: { writing: parquetShards, reading: parquetFormat },
  webdataset: { writing: webDatasetShards, reading: webDatasetFormat },
};

export const FORMAT_NAMES = Object.keys(FORMATS) as readonly WriteFormat[];
