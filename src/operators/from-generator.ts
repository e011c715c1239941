import { isThenable, until, whenReady, type Awaitable } from '../awaitable.ts';
import { invalidArgument, MillraceError, show } from '../errors.ts';
import { checkFunction } from '../graph/call.ts';
import { END, type Chunk } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Cursor, type CursorContext, type Node } from '../graph/operator.ts';
import { Pace } from '../graph/pace.ts';
import { flag, type NodeOptions } from '../graph/params.ts';
import { checkSpec, type ElementSpec } from '../tensor/spec.ts';

export interface GeneratorOptions extends NodeOptions {
  /**
   * Promises that the function begins at element `start`. A restore then starts at the checkpoint,
   * or a little before it, and not at 0.
   */
  readonly resumable?: boolean;
  readonly spec?: ElementSpec;
}

interface Params {
  readonly generate: (start: number) => unknown;
  readonly resumable: boolean;
  readonly spec: ElementSpec;
}

/** The state says whether the generator has ended or failed. */
class GeneratorCursor implements Cursor<boolean> {
  readonly #context: CursorContext;
  readonly #params: Params;
  #isDone: boolean;
  #iterator: Iterator<unknown> | AsyncIterator<unknown> | undefined;
  #isAsync = false;
  /** The position of the element that the iterator gives next. */
  #reached = 0;

  constructor(context: CursorContext, params: Params, isDone = false) {
    this.#context = context;
    this.#params = params;
    this.#isDone = isDone;
  }

  pull(limit: number): Awaitable<Chunk> {
    if (this.#isDone) return END;
    const chunk: Chunk = [];
    const read = (): Awaitable<Chunk> =>
      whenReady(this.#iterator ?? this.#start(), (iterator) => this.#fill(iterator, chunk, limit));
    try {
      const result = read();
      return result instanceof Promise ? result.catch((error) => this.#fail(error, chunk)) : result;
    } catch (error) {
      return this.#fail(error, chunk);
    }
  }

  state(): boolean {
    return this.#isDone;
  }

  close(): void {
    if (this.#isDone) return;
    this.#isDone = true;
    this.#closeIterator();
  }

  #closeIterator(): void {
    // The consumer has gone, so a failure to clean up has nobody to go to.
    new Promise((resolve) => resolve(this.#iterator?.return?.())).catch(() => {});
  }

  #start(): Awaitable<Iterator<unknown> | AsyncIterator<unknown>> {
    this.#reached = this.#params.resumable ? this.#context.position : 0;
    const made = this.#params.generate(this.#reached);
    return whenReady(isThenable(made) ? Promise.resolve(made) : made, (given) => {
      const iterable = Object(given) as Partial<Iterable<unknown> & AsyncIterable<unknown>>;
      this.#isAsync = Symbol.asyncIterator in iterable;
      this.#iterator = iterable[Symbol.asyncIterator]?.() ?? iterable[Symbol.iterator]?.();
      // The cursor may have closed while the function was still opening its source.
      if (this.#isDone) this.#closeIterator();
      if (this.#iterator !== undefined) return this.#iterator;
      throw invalidArgument(`The function must return an iterable, but returned ${show(given)}.`);
    });
  }

  #fill(
    iterator: Iterator<unknown> | AsyncIterator<unknown>,
    chunk: Chunk,
    limit: number,
  ): Awaitable<Chunk> {
    if (this.#isDone) return END;
    const pace = new Pace();
    const accept = ({ done, value }: IteratorResult<unknown>): Chunk | undefined => {
      if (done === true) this.#isDone = true;
      if (this.#isDone) return this.#checkReached(chunk);
      if (this.#reached++ < this.#context.position) return undefined;
      chunk.push(value);
      // The next element of a live source may be long in coming.
      const isFull = this.#isAsync || chunk.length === limit || pace.isDue(chunk.length, value);
      return isFull ? chunk : undefined;
    };
    return until(() =>
      this.#isAsync
        ? Promise.resolve(iterator.next()).then(accept)
        : accept((iterator as Iterator<unknown>).next()),
    );
  }

  #checkReached(chunk: Chunk): Chunk {
    if (this.#reached >= this.#context.position) return chunk;
    throw new MillraceError(
      'ERR_CHECKPOINT_MISMATCH',
      `The generator ended after ${this.#reached} elements, ` +
        `but had given ${this.#context.position} before the checkpoint.`,
    );
  }

  #fail(error: unknown, chunk: Chunk): Chunk {
    this.#isDone = true;
    const failure = this.#context.fail(error, this.#reached);
    // Dropping this one would silently drop all that the generator had still to give.
    if (this.#reached < this.#context.position) throw failure.error;
    return [...chunk, failure];
  }
}

const operator = defineOperator<Params, boolean>({
  op: 'fromGenerator',
  spec: ({ spec }) => spec,
  identity: ({ spec }) => spec,
  open: (context, params, isDone) => new GeneratorCursor(context, params, isDone),
});

/** The elements of an iterable that `generate` makes anew for each pass. */
export function fromGenerator(generate: Params['generate'], options: GeneratorOptions): Node {
  return createNode(operator, {
    options,
    known: ['resumable', 'spec'],
    params: () => ({
      generate: checkFunction(generate),
      resumable: flag('resumable', options.resumable, false),
      spec: checkSpec(options.spec),
    }),
  });
}
