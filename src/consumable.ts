import { Readable } from 'node:stream';
import { isThenable } from './awaitable.ts';
import { countElements } from './engine/count.ts';
import { explain } from './engine/explain.ts';
import { PassIterator, type DatasetIterator } from './engine/iterator.ts';
import { Pass, type IteratorOptions } from './engine/pass.ts';
import { invalidArgument } from './errors.ts';
import { checkFunction } from './graph/call.ts';
import type { Graph } from './graph/core/graph.ts';
import { NODE } from './graph/node.ts';
import type { Cardinality, Node } from './graph/operator.ts';
import { toGraph } from './graph/to-graph.ts';
import { serialize, type SerializeOptions } from './serialization/index.ts';
import type { ElementSpec } from './tensor/spec.ts';
import type { WriteOptions, WriteResult } from './write.ts';

/** Shared output lasts only until the next element, so what keeps elements cannot have it. */
export type KeepingOptions = Omit<IteratorOptions, 'output'>;

/** The half of `Dataset` that describes a pipeline and runs it. */
export abstract class Consumable<T> implements AsyncIterable<T> {
  /** @internal */
  readonly [NODE]: Node;

  // As a `Node`, it would draw the engine's types into the public declarations.
  protected constructor(node: object) {
    this[NODE] = node as Node;
    Object.freeze(this);
  }

  get name(): string {
    return this[NODE].name;
  }

  get op(): string {
    return this[NODE].op;
  }

  /** The number of elements: `Infinity` if there is no end, 'unknown' if only running can tell. */
  get cardinality(): Cardinality {
    return this[NODE].cardinality;
  }

  /** Mirrors an element, with `{ dtype, shape }` at each leaf. Undefined where it is not known. */
  get elementSpec(): ElementSpec {
    return this[NODE].spec;
  }

  /** The stages that the pipeline runs in, and where each runs. */
  explain(): string {
    return explain(this[NODE]);
  }

  /** The pipeline as it was written: each node after its inputs, and this one last. */
  toGraph(): Graph<Readonly<Record<string, unknown>>> {
    return toGraph(this[NODE]);
  }

  /** Bytes from which `Dataset.deserialize` makes a copy. Every function must be a kernel. */
  serialize(options: SerializeOptions = {}): Uint8Array {
    return serialize(this[NODE], options);
  }

  /** Starts a pass, or resumes one from a checkpoint. */
  iterator(options: IteratorOptions = {}): DatasetIterator<T> {
    const pass = new Pass(this[NODE], options);
    pass.count();
    return new PassIterator(pass);
  }

  [Symbol.asyncIterator](): DatasetIterator<T> {
    return this.iterator();
  }

  async toArray(options: KeepingOptions = {}): Promise<T[]> {
    const elements: T[] = [];
    for await (const chunk of this.iterator({ ...options, output: 'owned' }).chunks()) {
      elements.push(...chunk);
    }
    return elements;
  }

  /** Counts the elements, running as little as it can. It does not start a new epoch. */
  count(options: IteratorOptions = {}): Promise<number> {
    return countElements(this[NODE], options);
  }

  async reduce<Total>(
    fn: (total: Total, element: T) => Total | PromiseLike<Total>,
    initial: Total,
    options: IteratorOptions = {},
  ): Promise<Total> {
    checkFunction(fn);
    let total = initial;
    for await (const element of this.iterator(options)) {
      const next = fn(total, element);
      total = isThenable(next) ? await next : next;
    }
    return total;
  }

  /** Writes the elements to a folder of shards, each exactly once. Run again, it resumes. */
  async write(directory: string | URL, options: WriteOptions = {}): Promise<WriteResult> {
    const { write } = await import('./write.ts');
    return write(this[NODE], directory, options);
  }

  /** A stream in object mode. Destroying it closes the iterator. */
  toReadable(options: KeepingOptions = {}): Readable {
    const iterator = this.iterator({ ...options, output: 'owned' });
    return new Readable({
      objectMode: true,
      // With nothing buffered, a failure cannot overtake the elements before it.
      highWaterMark: 0,
      read() {
        iterator.next().then(
          ({ done, value }) => {
            if (value === null)
              this.destroy(invalidArgument('A stream cannot carry a null element.'));
            else this.push(done ? null : value);
          },
          (error: Error) => this.destroy(error),
        );
      },
      destroy(error, callback) {
        void iterator.return().then(() => callback(error));
      },
    });
  }
}
