import { whenReady, type Awaitable } from '../../awaitable.ts';
import { MillraceError } from '../../errors.ts';
import { END, Failure, isFailure, type Chunk } from '../../graph/chunk.ts';
import type { CursorContext, Input } from '../../graph/operator.ts';
import { from, skip } from '../../operators/index.ts';
import { isRemote, within } from '../../remote/location.ts';
import { shardsNode } from '../written/node.ts';
import { lengthOf, type Entry, type StoredFailure } from './entry.ts';

const OUTAGES = ['ERR_TIMEOUT', 'ERR_LIMIT'];

/** Reads what an entry held when this was made, from the cursor's position on. */
export class Server {
  readonly length: number;
  readonly #context: CursorContext;
  readonly #entry: Entry;
  readonly #failures: ReadonlyMap<number, StoredFailure>;
  #input: Input | undefined;

  constructor(context: CursorContext, entry: Entry) {
    this.length = lengthOf(entry);
    this.#context = context;
    this.#entry = { ...entry, shards: [...entry.shards] };
    this.#failures = new Map(entry.failures.map((failure) => [failure.position, failure]));
  }

  pull(limit: number): Awaitable<Chunk> {
    const start = this.#context.position;
    if (start >= this.length) return END;
    this.#input ??= this.#openAt(start);
    return whenReady(this.#input.pull(limit), (chunk) => {
      const damage = chunk.find(isFailure);
      if (damage !== undefined || chunk.length === 0) throw this.#damaged(damage);
      return this.#failures.size === 0 ? chunk : chunk.map((each, i) => this.#at(start + i, each));
    });
  }

  /** Nothing is opened before the first pull, so until then any distance is free. */
  skip(count: number): number {
    if (this.#input !== undefined || this.#failures.size > 0) return 0;
    return Math.max(0, Math.min(count, this.length - this.#context.position));
  }

  close(): void {
    this.#input?.close();
  }

  #openAt(position: number): Input {
    const { path, shards } = this.#entry;
    let [first, left] = [0, position];
    while (left >= shards[first].elements) left -= shards[first++].elements;
    const paths = shards.slice(first).map(({ name }) => within(path, name));
    return this.#context.openAside(skip(shardsNode(from(paths, {}), {}), left, {}));
  }

  #at(position: number, element: unknown): unknown {
    const stored = this.#failures.get(position);
    if (stored === undefined) return element;
    const cause = stored.cause && Object.assign(new Error(stored.cause.message), stored.cause);
    return new Failure(new MillraceError(stored.code, stored.message, { ...stored, cause }));
  }

  /** It is no element's failure, or `ignoreErrors` would drop the rest of a shard. */
  #damaged(failure: Failure | undefined): MillraceError {
    const { path } = this.#entry;
    // Neither a server that is out of reach nor a later release has damaged anything.
    const harmless = ['ERR_UNSUPPORTED', ...(isRemote(path) ? OUTAGES : [])];
    if (failure && harmless.includes(failure.error.code))
      return this.#context.fail(failure.error).error;
    const reason = failure?.error.message ?? 'It has fewer elements than it lists.';
    const message = `The cache ${path} is damaged. Remove that folder, and it is filled again. ${reason}`;
    return this.#context.fail(new MillraceError('ERR_DATA_LOSS', message, { source: { path } }))
      .error;
  }
}
