import { setImmediate as nextTurn } from 'node:timers/promises';
import { isThenable, type Awaitable } from '../awaitable.ts';
import { invalidArgument, MillraceError, show } from '../errors.ts';
import { checkFunction } from '../graph/call.ts';
import { failedInReplay, isFailure, type Chunk, type Failure } from '../graph/chunk.ts';
import { Chunker, NO_MORE } from '../graph/chunker.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Cursor, type CursorContext, type Node } from '../graph/operator.ts';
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

type AnyIterator = Iterator<unknown> | AsyncIterator<unknown>;

function iteratorOf(given: unknown): AnyIterator {
  const iterable = Object(given) as Partial<Iterable<unknown> & AsyncIterable<unknown>>;
  const iterator = iterable[Symbol.asyncIterator]?.() ?? iterable[Symbol.iterator]?.();
  if (iterator !== undefined) return iterator;
  throw invalidArgument(`The function must return an iterable, but returned ${show(given)}.`);
}

/** A kernel answers with a promise while its module or its `setup` is awaited. */
function promisedIterator(given: PromiseLike<unknown>): AsyncIterator<unknown> {
  const ready = Promise.resolve(given).then(iteratorOf);
  return {
    next: async () => (await ready).next(),
    return: async () => (await (await ready).return?.()) ?? { done: true, value: undefined },
  };
}

/** The state says whether the generator has ended or failed. */
class GeneratorCursor implements Cursor<boolean> {
  readonly #context: CursorContext;
  readonly #params: Params;
  readonly #chunker: Chunker;
  #isDone: boolean;
  #iterator: AnyIterator | undefined;
  /** The position of the element that the iterator gives next. */
  #reached: number;

  constructor(context: CursorContext, params: Params, isDone = false) {
    this.#context = context;
    this.#params = params;
    this.#chunker = new Chunker(context.chunkBytes);
    this.#isDone = isDone;
    this.#reached = params.resumable || isDone ? context.position : 0;
  }

  pull(limit: number): Awaitable<Chunk> {
    if (this.#reached < this.#context.position) return this.#catchUp().then(() => this.pull(limit));
    return this.#chunker.fill(limit, this.#produce);
  }

  state(): boolean {
    return this.#isDone && !this.#chunker.isBusy;
  }

  async close(): Promise<void> {
    if (this.#isDone) return;
    this.#isDone = true;
    await this.#iterator?.return?.();
  }

  readonly #produce = (): Awaitable<unknown> => {
    if (this.#isDone) return NO_MORE;
    try {
      const step = (this.#iterator ??= this.#start()).next();
      return isThenable(step)
        ? Promise.resolve(step).then(this.#accept, this.#fail)
        : this.#accept(step);
    } catch (error) {
      return this.#fail(error);
    }
  };

  readonly #accept = ({ done, value }: IteratorResult<unknown>): Awaitable<unknown> => {
    if (done === true) this.#isDone = true;
    if (this.#isDone) return NO_MORE;
    const index = this.#reached++;
    // A promise among the elements is waited for, as `for await` would.
    if (!isThenable(value)) return value;
    return Promise.resolve(value).catch((error: unknown) => this.#context.fail(error, index));
  };

  readonly #fail = (error: unknown): Failure => {
    this.#isDone = true;
    return this.#context.fail(error, this.#reached++);
  };

  #start(): AnyIterator {
    const given = this.#params.generate(this.#reached);
    return isThenable(given) ? promisedIterator(given) : iteratorOf(given);
  }

  /** Reads past the elements that were given before the checkpoint. */
  async #catchUp(): Promise<void> {
    const { position } = this.#context;
    let passed = 0;
    while (passed < position) {
      const chunk = await this.#chunker.fill(position - passed, this.#produce);
      const last = chunk.at(-1);
      // Going on after a throw would silently drop all that the generator had still to give.
      if (this.state() && isFailure(last)) throw failedInReplay(last);
      if (chunk.length === 0) {
        const message = `The generator ended after ${passed} elements, but had given ${position}.`;
        throw this.#context.fail(new MillraceError('ERR_CHECKPOINT_MISMATCH', message)).error;
      }
      passed += chunk.length;
      await nextTurn();
    }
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
    args: { generate },
    options,
    known: ['resumable', 'spec'],
    params: () => ({
      generate: checkFunction(generate),
      resumable: flag('resumable', options.resumable, false),
      spec: checkSpec(options.spec),
    }),
  });
}
