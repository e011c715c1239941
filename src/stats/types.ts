/** Quantiles are within 4% of the true value. All but `count` and `sum` are 0 while it is empty. */
export interface Histogram {
  readonly count: number;
  readonly sum: number;
  readonly min: number;
  readonly max: number;
  readonly p50: number;
  readonly p90: number;
  readonly p99: number;
}

/** Where a node's work is done: `'remote'` is on the workers of `distribute`. */
export type Venue = 'calling thread' | 'pool' | 'remote';

/** What one node has done so far. Counts include read-ahead, and leave out replay and retries. */
export interface NodeStats {
  readonly name: string;
  readonly op: string;
  /** Its consumer's prefix, `::` and its op. Two inputs of one node can have the same. */
  readonly prefix: string;
  /** The nodes that it reads, as places in `Stats.nodes`. */
  readonly inputs: readonly number[];
  readonly runsOn: Venue;
  /** The elements that it has made, and their estimated size. */
  readonly elements: number;
  readonly bytes: number;
  /** The failures that arose in it. */
  readonly errors: number;
  /** The time spent in this node alone, summed over threads and over calls that overlap. */
  readonly selfMs: number;
  /** The part of the consumer's wait that was spent waiting for this node. */
  readonly delayMs: number;
  /** The calls or tasks that may now be in flight. */
  readonly concurrency?: number;
  /** The elements now sent in one task. */
  readonly chunkSize?: number;
  /** Nanoseconds for a call of its function: each chunk's mean, weighted by its elements. */
  readonly executionTime?: Histogram;
  /** Threads in use over threads allowed, from 0 to 1, as a mean over the pass. */
  readonly threadUtilization?: number;
  /** The elements that it holds now, and the most that it may. */
  readonly bufferSize?: number;
  readonly bufferCapacity?: number;
  /** `bufferSize` over `bufferCapacity`, each time that elements were taken. */
  readonly bufferUtilization?: Histogram;
  /** The elements that a filter kept. */
  readonly filteredElements?: number;
  /** The elements that a filter turned down, or the failures that `ignoreErrors` dropped. */
  readonly droppedElements?: number;
  readonly examplesCount?: number;
  /** For each Example parsed: its features, and the values in them. */
  readonly featuresCount?: Histogram;
  readonly featureValuesCount?: Histogram;
}

export interface Stats {
  /** From the first `next()` until now, or until the iterator closed. */
  readonly elapsedMs: number;
  /** The part of that for which the consumer was waiting in `next()`. */
  readonly consumerWaitMs: number;
  /** The name of the node that limits throughput, or null if the consumer does. */
  readonly bottleneck: string | null;
  /** What to try next, the most promising first. Each is a sentence or two of plain text. */
  readonly advice: readonly string[];
  /** The pool threads that it may use, and the time for which its tasks have kept them busy. */
  readonly threads: { readonly allowed: number; readonly busyMs: number };
  /** Bytes of read-ahead: the limit, what is held now, and the most that has been. */
  readonly memory: { readonly budget: number; readonly held: number; readonly peak: number };
  /** Every node as written, each after its inputs. */
  readonly nodes: readonly NodeStats[];
}
