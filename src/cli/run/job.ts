import type { Dataset } from '../../dataset.ts';
import type { Compression } from '../../io/compression.ts';
import type { WriteFormat } from '../../io/written/formats.ts';
import type { IteratorFlags, PassOptions } from '../flags.ts';
import type { PipelineSource } from '../pipeline.ts';
import type { Progress } from './progress.ts';

export interface RunFlags extends IteratorFlags {
  readonly take?: number;
  readonly total?: number;
  readonly quiet?: boolean;
  readonly output?: string;
  readonly format?: WriteFormat;
  readonly shardSize?: number;
  readonly compression?: Compression;
  readonly checkpoint?: string | false;
  readonly saveEvery: number;
  readonly restart?: boolean;
}

/** What draining and writing both start from. */
export interface Job {
  readonly source: PipelineSource;
  readonly dataset: Dataset<unknown>;
  readonly flags: RunFlags;
  readonly options: PassOptions;
  readonly signal: AbortSignal;
  readonly progress: Progress;
}

/** How a job ended, if it did not fail. Its counts include the earlier runs. */
export interface Outcome {
  readonly status: 'finished' | 'interrupted' | 'already finished';
  readonly elements: number;
  readonly shards?: number;
  readonly rejects?: number;
  /** The failures that a drain dropped in this run. */
  readonly dropped?: number;
  readonly output?: string;
  /** The folder in which a drain has left its place. */
  readonly checkpoint?: string;
}
