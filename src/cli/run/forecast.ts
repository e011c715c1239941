import type { Dataset } from '../../dataset.ts';
import type { DatasetIterator } from '../../engine/iterator.ts';
import type { PassOptions } from '../flags.ts';

export interface Total {
  readonly count: number;
  readonly isExact: boolean;
}

/** Works out how many elements a run will have, without holding it up. */
export class Forecast implements Disposable {
  readonly #total: Total | undefined;

  constructor(dataset: Dataset<unknown>, options: PassOptions, given: number | undefined) {
    const count = given ?? (options.shard ? 'unknown' : dataset.cardinality);
    this.#total = Number.isFinite(count) ? { count: count as number, isExact: true } : undefined;
  }

  total(_iterator: DatasetIterator<unknown>): Total | undefined {
    return this.#total;
  }

  [Symbol.dispose](): void {}
}
