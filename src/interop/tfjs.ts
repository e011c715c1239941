import type { KeepingOptions } from '../consumable.ts';
import type { Dataset } from '../dataset.ts';
import type { DTypeOf } from '../element-types.ts';
import type { DatasetIterator } from '../engine/iterator.ts';
import { checkDataset } from '../graph/node.ts';
import { checkOptionNames } from '../graph/params.ts';
import { loadTfjs, type Tf } from './packages.ts';
import { Passes } from './passes.ts';

/** Those of `iterator()`. `restore` and `epoch` say where the first pass starts. */
export type TfjsOptions = KeepingOptions;

/** A `T` with a tfjs tensor at each leaf. */
export type TfjsBatch<T> = unknown extends T
  ? Tf.TensorContainer
  : [DTypeOf<T>] extends [never]
    ? { -readonly [Key in keyof T]: TfjsBatch<T[Key]> }
    : Tf.Tensor;

type Contained<T> = T extends Tf.TensorContainer ? T : never;

export type TfjsDataset<T> = Tf.data.Dataset<Contained<TfjsBatch<T>>> &
  AsyncDisposable & {
    /** The pass that was read last. */
    readonly pass: Pick<DatasetIterator<T>, 'epoch' | 'position' | 'save' | 'stats'>;
    /** Ends each pass that tfjs left unfinished, and disposes the last batch that it gave. */
    close(): Promise<void>;
  };

const OPTIONS = ['restore', 'seed', 'epoch', 'threads', 'memoryBudget', 'signal', 'shard'];

/** A `tf.data.Dataset` of the same batches. For `model.fitDataset`, they must be `{ xs, ys }`. */
export function toTfjs<T>(dataset: Dataset<T>, options: TfjsOptions = {}): TfjsDataset<T> {
  const { cardinality } = checkDataset(dataset, 'The argument of toTfjs()');
  checkOptionNames(options, OPTIONS);
  const tf = loadTfjs();
  const passes = new Passes((settings) => dataset.iterator(settings), options);
  // tfjs awaits what `next()` gives, though its types do not say so.
  const converted = tf.data.generator(() => passes.iterator() as never);
  const isWhole = options.shard === undefined && options.restore === undefined;
  const close = (): Promise<void> => passes.close();
  return Object.defineProperties(converted, {
    size: { value: isWhole && cardinality !== 'unknown' ? cardinality : null },
    pass: { get: () => passes.current },
    close: { value: close },
    [Symbol.asyncDispose]: { value: close },
  }) as unknown as TfjsDataset<T>;
}
