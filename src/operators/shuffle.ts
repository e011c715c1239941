import { until, whenReady, type Awaitable } from '../awaitable.ts';
import { Backlog } from '../graph/backlog.ts';
import { CHUNK_LIMIT, pinFailures } from '../graph/chunk.ts';
import type { Mark } from '../graph/mark.ts';
import { createNode } from '../graph/node.ts';
import {
  defineOperator,
  type Cursor,
  type CursorContext,
  type Input,
  type Node,
} from '../graph/operator.ts';
import type { Packed } from '../graph/packed.ts';
import { flag, integerOrInfinity } from '../graph/params.ts';
import type { Philox } from '../random/philox.ts';
import { toSeedPair } from '../random/seeds.ts';
import { firstAbove } from '../search.ts';
import type { SeedOptions } from './random.ts';
import { sameCardinality } from './support/cardinality.ts';
import { ShuffleBuffer } from './support/shuffle-buffer.ts';
import { ShuffleQueue } from './support/shuffle-queue.ts';
import { shuffleWords, type ShuffleSeed } from './support/words.ts';

export interface ShuffleOptions extends SeedOptions {
  /** False gives every epoch the same order. */
  readonly reshuffle?: boolean;
}

interface Params extends ShuffleSeed {
  readonly bufferSize: number;
}

/** The state is how many elements have been read. The buffer follows from it and from the draws. */
class ShuffleCursor implements Cursor<number> {
  readonly #context: CursorContext;
  readonly #bufferSize: number;
  readonly #words: Philox;
  readonly #input: Input;
  readonly #backlog: Backlog;
  readonly #buffer: ShuffleBuffer;
  #read: number;

  constructor(context: CursorContext, params: Params, read = 0) {
    this.#context = context;
    this.#bufferSize = params.bufferSize;
    this.#words = shuffleWords(context, params);
    this.#input = context.openInput();
    this.#backlog = new Backlog(this.#input);
    this.#buffer = new ShuffleBuffer(this.#input.position);
    this.#read = read;
  }

  pull(limit: number): Awaitable<Packed> {
    if (this.#input.position < this.#read) return whenReady(this.#refill(), () => this.pull(limit));
    return until(() => {
      const wanted = Math.min(this.#bufferSize - this.#buffer.length + limit - 1, CHUNK_LIMIT);
      return whenReady(this.#backlog.pullPacked(wanted), (chunk) =>
        chunk.length > 0 ? this.#absorb(chunk) : this.#draw(Math.min(limit, this.#buffer.length)),
      );
    });
  }

  /** Passing over everything needs no draws, which is what makes `count()` cheap. */
  skip(count: number): Awaitable<number> {
    if (count !== Infinity || this.#buffer.length > 0 || this.#read > this.#context.position)
      return 0;
    return whenReady(this.#input.skip(count), (passed) => {
      this.#read += passed;
      return passed;
    });
  }

  state(): number {
    return this.#read;
  }

  inputMark(): Mark {
    return this.#backlog.markAt(this.#buffer.floor() ?? this.#input.position);
  }

  #absorb(chunk: Packed): Packed | undefined {
    this.#buffer.addAll(Array.isArray(chunk) ? pinFailures(chunk) : chunk, this.#read);
    this.#read += chunk.length;
    const count = this.#buffer.length - this.#bufferSize + 1;
    const drawn = count > 0 ? this.#draw(count) : undefined;
    this.#backlog.forgetBefore(this.#buffer.floor() ?? this.#read);
    return drawn;
  }

  #draw(count: number): Packed {
    return this.#buffer.draw(count, this.#bufferSize, this.#words, this.#context.position);
  }

  /** Replays the draws since the oldest buffered element came in, and then reads only what is left. */
  #refill(): Awaitable<void> {
    const queue = new ShuffleQueue<number>();
    const first = Math.max(0, this.#input.position - this.#bufferSize + 1);
    // The elements before the oldest have all been drawn since, so their order does not matter.
    let next = first;
    for (let draw = first; draw < this.#context.position; draw++) {
      while (queue.length < this.#bufferSize && next < this.#read) queue.push(next++);
      queue.draw(this.#words.wordAt(draw));
    }
    while (next < this.#read) queue.push(next++);
    const queued = queue.toArray();
    const live = queued.toSorted((a, b) => a - b);
    return whenReady(this.#backlog.revisit(live, this.#read), (elements) => {
      pinFailures(elements);
      for (const position of queued) {
        this.#buffer.add(position, elements[firstAbove(live, position) - 1]);
      }
    });
  }
}

const operator = defineOperator<Params, number>({
  op: 'shuffle',
  traits: {
    keepsElements: true,
    goesByPosition: true,
    holdsUnread: true,
    draws: true,
    isSeparable: true,
  },
  cardinality: sameCardinality,
  open: (context, params, read) => new ShuffleCursor(context, params, read),
});

/** Draws each element at random from a buffer of the next `bufferSize`. */
export function shuffle(input: Node, bufferSize: number, options: ShuffleOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { bufferSize },
    options,
    known: ['seed', 'reshuffle'],
    params: () => ({
      bufferSize: integerOrInfinity('bufferSize', bufferSize, 1),
      seed: toSeedPair(options.seed),
      reshuffle: flag('reshuffle', options.reshuffle, true),
    }),
  });
}
