import { whenReady, type Awaitable } from '../../awaitable.ts';
import { invalidArgument, MillraceError, show } from '../../errors.ts';
import { END, type Chunk } from '../../graph/chunk.ts';
import type { Mark } from '../../graph/mark.ts';
import { createNode } from '../../graph/node.ts';
import {
  defineOperator,
  type Cursor,
  type CursorContext,
  type Node,
  type Origin,
} from '../../graph/operator.ts';
import type { NodeOptions } from '../../graph/params.ts';
import type { Picks } from '../../graph/picks.ts';
import { sameCardinality } from '../../operators/support/cardinality.ts';
import { writableFolder } from '../locations.ts';
import type { Entry, Filler } from './entry.ts';
import type { Tee } from './fill.ts';
import type { CacheKey } from './key.ts';
import type { Server } from './serve.ts';

export interface CacheOptions extends NodeOptions {
  /** Change it to fill a cache on disk anew, when a captured value or an import has changed. */
  readonly key?: string | number;
}

interface Params {
  readonly input: Node;
  readonly directory: string;
  readonly key: unknown;
}

/** The position says the rest, so a checkpoint restores whether or not the entry is still there. */
interface State {
  readonly origin: Origin;
  readonly sizes: string;
  readonly sample?: string;
}

/** What the rounds of one run share. */
interface Shared {
  key?: Promise<CacheKey>;
  origin?: Origin;
  /** Later rounds may use what was read ahead, but later passes may not. */
  whole?: Entry;
  /** Cursors look for their entry one at a time. */
  turn?: Promise<unknown>;
}

/** Gives what the entry has, and then the rest of the input while adding it to the entry. */
class CacheCursor implements Cursor<State | undefined> {
  readonly #context: CursorContext;
  readonly #params: Params;
  readonly #shared: Shared;
  #state: State | undefined;
  #hasStarted = false;
  #isClosed = false;
  #server: Server | undefined;
  #openTee: (() => Tee) | undefined;
  #tee: Tee | undefined;
  #filler: Filler | undefined;

  constructor(context: CursorContext, params: Params, saved: State | undefined) {
    this.#context = context;
    this.#params = params;
    this.#shared = context.perRun<Shared>(() => ({}));
    this.#state = saved;
  }

  pull(limit: number): Awaitable<Chunk> {
    return whenReady(this.#started(), () => {
      if (this.#context.position < (this.#server?.length ?? 0)) return this.#server!.pull(limit);
      return (this.#tee ??= this.#openTee?.())?.pull(limit) ?? END;
    });
  }

  skip(count: number, picks: Picks | undefined): Awaitable<number> {
    return whenReady(this.#started(), () => {
      const passed = this.#server?.skip(picks?.within(count)[0] ?? count) ?? 0;
      return picks?.pass(passed, []) ?? passed;
    });
  }

  state(): () => State | undefined {
    return () => this.#state;
  }

  inputMark(): Mark | undefined {
    return this.#tee?.start;
  }

  close(): Awaitable<void> {
    const filler = this.#filler;
    this.#isClosed = true;
    this.#server?.close();
    // A whole entry stays open until the consumer has had all of it, or the run ends.
    if (filler !== this.#shared.whole || filler?.isClosed) return filler?.close();
  }

  #started(): Promise<void> | undefined {
    if (this.#hasStarted) return undefined;
    this.#hasStarted = true;
    const starting = (this.#shared.turn ?? Promise.resolve()).then(() => this.#start());
    this.#shared.turn = starting.catch(() => undefined);
    return starting.catch((error: unknown) => {
      throw this.#context.fail(error).error;
    });
  }

  async #start(): Promise<void> {
    const { Filler, findEntry, keyOf, Server, Tee } = await import('./parts.ts');
    const [context, shared] = [this.#context, this.#shared];
    const { input, directory } = this.#params;
    const { signal, failuresAreDropped: dropsFailures } = context;
    const key = await (shared.key ??= keyOf(input, this.#params.key, signal));
    if (this.#state !== undefined) checkInputs(this.#state, key);
    const bound = this.#state?.origin ?? shared.origin ?? context.commonOrigin();
    const wish = { key, origin: bound ?? context.origin(), isBound: bound !== undefined, signal };
    const entry = shared.whole ?? (await findEntry(directory, { ...wish, dropsFailures }));
    const origin = (shared.origin = entry?.origin ?? wish.origin);
    const filler = entry instanceof Filler && entry !== shared.whole ? entry : undefined;
    if (this.#isClosed) return filler?.close();
    this.#state = { origin, sizes: key.sizes, sample: key.sample };
    this.#filler = filler;
    this.#server = entry && new Server(context, entry);
    for (const listing of key.listings) context.noteFile(listing, '');
    entry?.files.forEach((version, path) => context.noteFile(path, version));
    if (entry !== undefined && filler === undefined) {
      shared.whole = entry;
      return;
    }
    const isKeyed = (path: string): boolean => key.files.has(path) || key.listings.has(path);
    const filling = { origin, filler, length: input.cardinality, isKeyed, onWhole: this.#onWhole };
    this.#openTee = () => new Tee(context, filling);
  }

  readonly #onWhole = (filler: Filler): void => {
    const { signal } = this.#context;
    if (signal.aborted) return void filler.close();
    this.#shared.whole = filler;
    this.#context.whenConsumed(() => void filler.close({ isWhole: true }));
    signal.addEventListener('abort', () => void filler.close());
  };
}

function checkInputs(saved: State, { sizes, sample }: CacheKey): void {
  if (saved.sizes === sizes && (saved.sample ?? sample) === sample) return;
  throw new MillraceError(
    'ERR_CHECKPOINT_MISMATCH',
    'Cannot resume: the files that the cache is filled from have changed since the checkpoint was saved.',
  );
}

const operator = defineOperator<Params, State | undefined>({
  op: 'cache',
  traits: { keepsElements: true, goesByPosition: true, makesRows: true, isSeparable: true },
  cardinality: sameCardinality,
  identity: () => 'on disk',
  forShare: (params, { count, index }, [input]) => ({
    ...params,
    input,
    key: [params.key, count, index],
  }),
  open: (context, params, state) => new CacheCursor(context, params, state),
});

/** Keeps the elements in a folder, for later epochs and later runs. */
export function diskCache(input: Node, directory: string | URL, options: CacheOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { directory },
    options,
    known: ['key'],
    params() {
      const { key } = options;
      if (key !== undefined && typeof key !== 'string' && typeof key !== 'number') {
        throw invalidArgument(`key must be a string or a number, but got ${show(key)}.`);
      }
      return { input, directory: writableFolder(directory), key };
    },
  });
}
