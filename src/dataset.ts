import { Consumable } from './consumable.ts';
import type {
  Batch,
  Batched,
  Columns,
  ElementFn,
  Only,
  PackedDType,
  Rebatched,
  Row,
  Slice,
} from './element-types.ts';
import type { CallOptions } from './graph/call.ts';
import type { Context } from './graph/context.ts';
import { NODE } from './graph/node.ts';
import type { Node } from './graph/operator.ts';
import type { NodeOptions } from './graph/params.ts';
import { diskCache, type CacheOptions } from './io/cache/node.ts';
import { fileList, type ListFilesOptions, type Patterns } from './io/file-list.ts';
import { loadNode, type LoadOptions } from './io/written/node.ts';
import * as ops from './operators/index.ts';
import type {
  BatchOptions,
  BucketOptions,
  ChooseOptions,
  GeneratorOptions,
  GroupKey,
  GroupOptions,
  IgnoreErrorsOptions,
  InterleaveOptions,
  MapOptions,
  PackedRow,
  PackOptions,
  PaddedBatchOptions,
  RangeDType,
  RangeOptions,
  RemainderOptions,
  SampleFromOptions,
  SeedOptions,
  ShuffleOptions,
  WindowOptions,
} from './operators/index.ts';
import { registry } from './registry.ts';
import { deserialize, type DeserializeOptions } from './serialization/index.ts';
import type { DType } from './tensor/dtypes.ts';

type Whole = number | bigint;
type Counted<D> = Dataset<D extends 'int64' ? bigint : number>;
type Inner<T> = Dataset<T> | readonly T[];
type Elements<T> = Iterable<T> | AsyncIterable<T>;
type ElementOf<D> = D extends Consumable<infer T> ? T : never;

/** An immutable description of a pipeline. Nothing is read until it is iterated. */
export class Dataset<T> extends Consumable<T> {
  /** @internal */
  static wrap<T>(node: Node): Dataset<T> {
    return new Dataset(node);
  }

  /** Counts from `start` by `step`, and ends before `stop`. */
  static range<D extends RangeDType = 'float64'>(
    stop: Whole,
    options?: RangeOptions<D>,
  ): Counted<D>;
  static range<D extends RangeDType = 'float64'>(
    start: Whole,
    stop: Whole,
    step?: Whole,
    options?: RangeOptions<D>,
  ): Counted<D>;
  static range(
    first: Whole,
    second?: Whole | RangeOptions,
    step: Whole = 1,
    options: RangeOptions = {},
  ): Dataset<Whole> {
    const hasStart = second !== undefined && typeof second !== 'object';
    return new Dataset(
      hasStart
        ? ops.range(first, second, step, options)
        : ops.range(0, first, step, second ?? options),
    );
  }

  /** A range with no end. */
  static counter<D extends RangeDType = 'float64'>(
    start: Whole = 0,
    step: Whole = 1,
    options: RangeOptions<D> = {},
  ): Counted<D> {
    return new Dataset(ops.counter(start, step, options));
  }

  /** Endless random whole numbers below 2^32. */
  static random(options: SeedOptions = {}): Dataset<number> {
    return new Dataset(ops.random(options));
  }

  /** One element. */
  static of<T>(value: T, options: NodeOptions = {}): Dataset<T> {
    return new Dataset(ops.of(value, options));
  }

  /** The rows of an array, a tensor, or a record of such columns. */
  static from<Data>(data: Data & Columns<Data>, options: NodeOptions = {}): Dataset<Row<Data>> {
    return new Dataset(ops.from(data, options));
  }

  /** The elements of an iterable that is made anew for each pass. `start` is 0 unless `resumable`. */
  static fromGenerator<T>(
    generate: (start: number) => Elements<T> | PromiseLike<Elements<T>>,
    options: GeneratorOptions = {},
  ): Dataset<T> {
    return new Dataset(ops.fromGenerator(generate, options));
  }

  /** The absolute paths of the files that match, sorted unless `shuffle`. `**` is any depth. */
  static listFiles(patterns: Patterns, options: ListFilesOptions = {}): Dataset<string> {
    return new Dataset(fileList(patterns, options));
  }

  /** The elements that `write` put in a folder, in any format. */
  static load<T = unknown>(directory: string | URL, options: LoadOptions = {}): Dataset<T> {
    return new Dataset(loadNode(directory, options));
  }

  /** A copy of the pipeline that `serialize` stored. */
  static deserialize<T = unknown>(bytes: Uint8Array, options: DeserializeOptions = {}): Dataset<T> {
    return new Dataset(deserialize(bytes, registry, options));
  }

  /** One element from each dataset at a time, until any of them ends. */
  static zip<
    const Parts extends
      | Readonly<Record<string, Consumable<unknown>>>
      | readonly Consumable<unknown>[],
  >(
    datasets: Parts,
    options: NodeOptions = {},
  ): Dataset<{ -readonly [Key in keyof Parts]: ElementOf<Parts[Key]> }> {
    return new Dataset(ops.zip(datasets, options));
  }

  /** Mixes datasets at random. */
  static sampleFrom<D extends Consumable<unknown>>(
    datasets: readonly D[],
    options: SampleFromOptions = {},
  ): Dataset<ElementOf<D>> {
    return new Dataset(ops.sampleFrom(datasets, options));
  }

  /** For each choice, the next element of the dataset with that number. */
  static chooseFrom<D extends Consumable<unknown>>(
    datasets: readonly D[],
    choices: Dataset<Whole>,
    options: ChooseOptions = {},
  ): Dataset<ElementOf<D>> {
    return new Dataset(ops.chooseFrom(datasets, choices, options));
  }

  /** Replaces each element with the function's result. */
  map<Out>(
    fn: (element: T, context: Context) => Out,
    options: MapOptions = {},
  ): Dataset<Awaited<Out>> {
    return new Dataset(ops.map(this[NODE], fn, options));
  }

  /** Keeps the elements that the predicate accepts. */
  filter<Kept extends T>(
    predicate: (element: T, context: Context) => element is Kept,
    options?: CallOptions,
  ): Dataset<Kept>;
  filter(predicate: ElementFn<T, unknown>, options?: CallOptions): Dataset<T>;
  filter(predicate: ElementFn<T, unknown>, options: CallOptions = {}): Dataset<T> {
    return new Dataset(ops.filter(this[NODE], predicate, options));
  }

  /** The datasets or arrays that the function returns, one after another. */
  flatMap<Out>(fn: ElementFn<T, Inner<Out>>, options: CallOptions = {}): Dataset<Out> {
    return new Dataset(ops.flatMap(this[NODE], fn, options));
  }

  /** Takes elements in turn from `cycleLength` of the datasets or arrays that the function returns. */
  interleave<Out>(fn: ElementFn<T, Inner<Out>>, options: InterleaveOptions = {}): Dataset<Out> {
    return new Dataset(ops.interleave(this[NODE], fn, options));
  }

  /** At most the first `count` elements. -1 means all. */
  take(count: number, options: NodeOptions = {}): Dataset<T> {
    return new Dataset(ops.take(this[NODE], count, options));
  }

  /** All but the first `count` elements. -1 skips all. */
  skip(count: number, options: NodeOptions = {}): Dataset<T> {
    return new Dataset(ops.skip(this[NODE], count, options));
  }

  /** Ends before the first element that the predicate turns down. */
  takeWhile(predicate: ElementFn<T, unknown>, options: CallOptions = {}): Dataset<T> {
    return new Dataset(ops.takeWhile(this[NODE], predicate, options));
  }

  /** Reads the dataset `count` times, or for ever. */
  repeat(count?: number, options: NodeOptions = {}): Dataset<T> {
    return new Dataset(ops.repeat(this[NODE], count, options));
  }

  concat<Other>(dataset: Dataset<Other>, options: NodeOptions = {}): Dataset<T | Other> {
    return new Dataset(ops.concat(this[NODE], dataset, options));
  }

  enumerate(start = 0, options: NodeOptions = {}): Dataset<{ index: number; value: T }> {
    return new Dataset(ops.enumerate(this[NODE], start, options));
  }

  /** Keeps the first element with each key, which defaults to the element's contents. */
  unique(key?: ElementFn<T, unknown>, options: CallOptions = {}): Dataset<T> {
    return new Dataset(ops.unique(this[NODE], key, options));
  }

  /** Carries a state from element to element. `step` returns a new state, and must not change the old. */
  scan<State, Out>(
    initial: State,
    step: (
      state: State,
      element: T,
      context: Context,
    ) => readonly [State, Out] | PromiseLike<readonly [State, Out]>,
    options: NodeOptions = {},
  ): Dataset<Out> {
    return new Dataset(ops.scan(this[NODE], initial, step, options));
  }

  /** Every `count`th element, from position `index` on. */
  shard(count: number, index: number, options: NodeOptions = {}): Dataset<T> {
    return new Dataset(ops.shard(this[NODE], count, index, options));
  }

  /** Marks where the iterator's 'hint' policy divides the elements among hosts. */
  shardHint(options: NodeOptions = {}): Dataset<T> {
    return new Dataset(ops.shardHint(this[NODE], options));
  }

  /** Draws each element at random from a buffer of the next `bufferSize`. */
  shuffle(bufferSize: number, options: ShuffleOptions = {}): Dataset<T> {
    return new Dataset(ops.shuffle(this[NODE], bufferSize, options));
  }

  /** All of the elements in a random order, with no buffer. The input must have random access. */
  globalShuffle(options: ShuffleOptions = {}): Dataset<T> {
    return new Dataset(ops.globalShuffle(this[NODE], options));
  }

  /** Keeps each element with probability `rate`. */
  sample(rate: number, options: SeedOptions = {}): Dataset<T> {
    return new Dataset(ops.sample(this[NODE], rate, options));
  }

  /** Stacks runs of `size` elements into tensors, field by field. */
  batch<const Options extends BatchOptions = {}>(
    size: number,
    options?: Only<Options, BatchOptions>,
  ): Dataset<Batched<T, Options>> {
    return new Dataset(ops.batch(this[NODE], size, options ?? {}));
  }

  /** Like `batch`, with every dimension filled at its end. */
  paddedBatch<const Options extends PaddedBatchOptions = {}>(
    size: number,
    options?: Only<Options, PaddedBatchOptions>,
  ): Dataset<Batched<T, Options>> {
    return new Dataset(ops.paddedBatch(this[NODE], size, options ?? {}));
  }

  /** The slices of each element along its first dimension. */
  unbatch(options: NodeOptions = {}): Dataset<Slice<T>> {
    return new Dataset(ops.unbatch(this[NODE], options));
  }

  /** The same rows in batches of another size. */
  rebatch(size: number, options: RemainderOptions = {}): Dataset<Rebatched<T>> {
    return new Dataset(ops.rebatch(this[NODE], size, options));
  }

  /** Plain arrays of `size` elements, each starting `shift` after the one before. */
  window(size: number, options: WindowOptions = {}): Dataset<T[]> {
    return new Dataset(ops.window(this[NODE], size, options));
  }

  /** Batches of `size` elements that have the same key. */
  groupByWindow<const Options extends GroupOptions = {}>(
    key: ElementFn<T, GroupKey>,
    size: number,
    options?: Only<Options, GroupOptions>,
  ): Dataset<Batched<T, Options>> {
    return new Dataset(ops.groupByWindow(this[NODE], key, size, options ?? {}));
  }

  /** Padded batches of elements of similar length. */
  bucketByLength<const DTypes extends BatchOptions['dtypes'] = undefined>(
    options: BucketOptions<T> & { readonly dtypes?: DTypes },
  ): Dataset<Batch<T, DTypes>> {
    return new Dataset(ops.bucketByLength(this[NODE], options));
  }

  /** Joins vectors of any length into rows of one length. */
  pack<D extends DType = PackedDType<T>>(options: PackOptions<D>): Dataset<PackedRow<D>> {
    return new Dataset(ops.pack(this[NODE], options));
  }

  /** Keeps the elements, in memory or in a folder, and serves later epochs from there. */
  cache(directory?: string | URL, options: CacheOptions = {}): Dataset<T> {
    const input = this[NODE];
    return new Dataset(
      directory === undefined ? ops.cache(input, options) : diskCache(input, directory, options),
    );
  }

  /** Reads up to `size` elements ahead of the consumer, within the memory budget. */
  prefetch(size: number | 'auto' = 'auto', options: NodeOptions = {}): Dataset<T> {
    return new Dataset(ops.prefetch(this[NODE], size, options));
  }

  /** Drops the elements that failed. */
  ignoreErrors(options: IgnoreErrorsOptions = {}): Dataset<T> {
    return new Dataset(ops.ignoreErrors(this[NODE], options));
  }
}
