import { until, whenReady, type Awaitable } from '../awaitable.ts';
import { Backlog } from '../graph/backlog.ts';
import { CHUNK_LIMIT, END, pinFailures, type Chunk } from '../graph/chunk.ts';
import type { Mark } from '../graph/mark.ts';
import { createNode } from '../graph/node.ts';
import {
  defineOperator,
  type Cursor,
  type CursorContext,
  type Input,
  type Node,
} from '../graph/operator.ts';
import { flag, integerOrInfinity } from '../graph/params.ts';
import type { Philox } from '../random/philox.ts';
import { toSeedPair } from '../random/seeds.ts';
import type { SeedOptions } from './random.ts';
import { sameCardinality } from './support/cardinality.ts';
import { ShuffleQueue } from './support/shuffle-queue.ts';
import { SparseWindow } from './support/sparse-window.ts';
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
  /** The queue holds positions, and the elements wait here. */
  readonly #buffered = new SparseWindow();
  #queue = new ShuffleQueue<number>();
  #read: number;

  constructor(context: CursorContext, params: Params, read = 0) {
    this.#context = context;
    this.#bufferSize = params.bufferSize;
    this.#words = shuffleWords(context, params);
    this.#input = context.openInput();
    this.#backlog = new Backlog(this.#input);
    this.#read = read;
  }

  pull(limit: number): Awaitable<Chunk> {
    if (this.#input.position < this.#read) return whenReady(this.#refill(), () => this.pull(limit));
    return until(() => {
      const wanted = Math.min(this.#bufferSize - this.#queue.length + limit - 1, CHUNK_LIMIT);
      return whenReady(this.#backlog.pull(wanted), (chunk) =>
        chunk.length > 0 ? this.#absorb(chunk) : this.#drain(limit),
      );
    });
  }

  /** Passing over everything needs no draws, which is what makes `count()` cheap. */
  skip(count: number): Awaitable<number> {
    if (count !== Infinity || this.#queue.length > 0 || this.#read > this.#context.position)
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
    return this.#backlog.markAt(this.#buffered.oldest ?? this.#input.position);
  }

  #absorb(chunk: Chunk): Chunk | undefined {
    const out: Chunk = [];
    for (const element of pinFailures(chunk)) {
      this.#buffered.add(this.#read, element);
      this.#queue.push(this.#read++);
      if (this.#queue.length === this.#bufferSize) this.#draw(out);
    }
    this.#backlog.forgetBefore(this.#buffered.oldest ?? this.#read);
    return out.length > 0 ? out : undefined;
  }

  #drain(limit: number): Chunk {
    if (this.#queue.length === 0) return END;
    const out: Chunk = [];
    while (out.length < limit && this.#queue.length > 0) this.#draw(out);
    return out;
  }

  #draw(out: Chunk): void {
    const word = this.#words.wordAt(this.#context.position + out.length);
    out.push(this.#buffered.remove(this.#queue.draw(word)));
  }

  /** Replays the draws since the oldest buffered element came in, and then reads only what is left. */
  #refill(): Awaitable<void> {
    const queue = (this.#queue = new ShuffleQueue<number>());
    const first = Math.max(0, this.#input.position - this.#bufferSize + 1);
    // The elements before the oldest have all been drawn since, so their order does not matter.
    let next = first;
    for (let draw = first; draw < this.#context.position; draw++) {
      while (queue.length < this.#bufferSize && next < this.#read) queue.push(next++);
      queue.draw(this.#words.wordAt(draw));
    }
    while (next < this.#read) queue.push(next++);
    const live = queue.toArray().toSorted((a, b) => a - b);
    return whenReady(this.#backlog.revisit(live, this.#read), (elements) => {
      pinFailures(elements).forEach((element, i) => this.#buffered.add(live[i], element));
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
