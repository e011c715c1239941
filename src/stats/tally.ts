import { Distribution, type Weighted } from './distribution.ts';
import { ExampleCounts, type ExampleData } from './examples.ts';

/** What a tally has gained, as plain data. */
export interface Increment {
  readonly elements?: number;
  readonly bytes?: number;
  readonly errors?: number;
  readonly dropped?: number;
  readonly executionTime?: Weighted;
  readonly idleNs?: number;
  readonly remoteMs?: number;
  readonly examples?: ExampleData | undefined;
  readonly inner?: readonly (readonly [name: string, increment: Increment])[] | undefined;
}

/** Inner datasets may name their nodes after their data. The rest then share one tally. */
const MAX_INNER_NAMES = 64;

/** The counts of one node. */
export class Tally {
  elements = 0;
  bytes = 0;
  errors = 0;
  dropped = 0;
  readonly executionTime = new Distribution();
  /** The part of `executionTime.sum` for which its thread had nothing to do. */
  idleNs = 0;
  /** The time that other machines spent in it. */
  remoteMs = 0;
  examples: ExampleCounts | undefined;
  /** Of the functions in the datasets that it opens, by their nodes' names. */
  inner: Map<string, Tally> | undefined;

  innerOf(name: string): Tally {
    const inner = (this.inner ??= new Map());
    const key = inner.size < MAX_INNER_NAMES || inner.has(name) ? name : '';
    if (!inner.has(key)) inner.set(key, new Tally());
    return inner.get(key)!;
  }

  absorb(increment: Increment): void {
    const { executionTime, examples, inner } = increment;
    this.elements += increment.elements ?? 0;
    this.bytes += increment.bytes ?? 0;
    this.errors += increment.errors ?? 0;
    this.dropped += increment.dropped ?? 0;
    this.idleNs += increment.idleNs ?? 0;
    this.remoteMs += increment.remoteMs ?? 0;
    if (executionTime !== undefined) this.executionTime.addAll(executionTime);
    if (examples !== undefined) (this.examples ??= new ExampleCounts()).absorb(examples);
    inner?.forEach(([name, gained]) => this.innerOf(name).absorb(gained));
  }

  /** Empties it. */
  drain(): Increment {
    const { elements, bytes, errors, dropped, idleNs, remoteMs } = this;
    const executionTime = this.executionTime.toData();
    const examples = this.examples?.toData();
    const inner =
      this.inner && [...this.inner].map(([name, each]) => [name, each.drain()] as const);
    this.elements = this.bytes = this.errors = this.dropped = this.idleNs = this.remoteMs = 0;
    this.executionTime.clear();
    this.examples = undefined;
    return { elements, bytes, errors, dropped, idleNs, remoteMs, executionTime, examples, inner };
  }
}
