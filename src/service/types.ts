import type { Compression } from '../io/compression.ts';
import type { WriteFormat } from '../io/written/formats.ts';
import type { Seed } from '../random/seeds.ts';
import type { WriteProgress } from '../write.ts';

export type Sharding = 'off' | 'static' | 'dynamic';

export interface ServiceOptions {
  /** The broker: `redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE]`, or `rediss://` for TLS. */
  readonly redis: string | URL;
  /** While the job runs, no other pipeline may use its name. */
  readonly job?: string | undefined;
  /** The folder that the paths of kernels' modules start from. Defaults to the working directory. */
  readonly kernelRoot?: string | URL | undefined;
  /** How many of the source's elements, or files, make a split. `Infinity` leaves the pipeline whole. */
  readonly splitSize?: number | undefined;
  /** Feeds all randomness on the workers that has no seed of its own. */
  readonly seed?: Seed | undefined;
  /** How many splits are in progress at once. By default it follows the fleet's size. */
  readonly lanes?: number | undefined;
  /** How long to wait for the broker, for any worker, or for another consumer. Defaults to 30,000. */
  readonly timeoutMs?: number | undefined;
}

export interface DistributeOptions extends ServiceOptions {
  /** Which splits a consumer gets: all, every `count`th, or those it asks for first (the default). */
  readonly sharding?: Sharding | undefined;
  /** Defaults to one consumer. */
  readonly consumer?: { readonly count: number; readonly index: number } | undefined;
  /** Reads the splits in turn, so that the order is the same in every run. True under 'static'. */
  readonly ordered?: boolean | undefined;
  /** Names the operator in errors and in `explain()`. */
  readonly name?: string;
}

export interface DistributeWriteOptions extends ServiceOptions {
  /** Defaults to 'msgpack', which keeps any element as it is. */
  readonly format?: WriteFormat | undefined;
  readonly compression?: Compression | undefined;
  /** The elements in each shard, where the source is cut by position. A shard is always one split. */
  readonly shardSize?: number | undefined;
  /** Defaults to 0. */
  readonly epoch?: number | undefined;
  /** Called after each split. A promise from it is waited for. */
  readonly onProgress?: ((progress: WriteProgress) => unknown) | undefined;
  readonly signal?: AbortSignal | undefined;
}
