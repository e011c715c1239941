import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { cannotResume } from '../../engine/sharding/policy.ts';
import { MillraceError } from '../../errors.ts';
import { END, type Chunk } from '../../graph/chunk.ts';
import type { Cursor, CursorContext } from '../../graph/operator.ts';
import type { Picks } from '../../graph/picks.ts';
import type { Distribution } from '../options.ts';
import { keysFrom, packPlan, type PackedPlan } from '../plan.ts';
import { Progress, type Standing } from './progress.ts';
import { Reception } from './reception.ts';
import type { Taken } from './supply.ts';

const VERSION = 1;

/** A stored format. The last two are undefined until the files have been listed. */
export interface State extends Standing {
  readonly version: number;
  readonly identity: string | undefined;
  readonly taken: Taken | undefined;
}

/** The consumer's end of `distribute`. It touches neither files nor the broker until it is read. */
export class DistributeCursor implements Cursor<State> {
  readonly #context: CursorContext;
  readonly #distribution: Distribution;
  readonly #restored: State | undefined;
  readonly #progress: Progress;
  #identity: string | undefined;
  #reception: Reception | undefined;
  #isClosed = false;

  constructor(context: CursorContext, distribution: Distribution, restored: State | undefined) {
    if (restored !== undefined && restored.version !== VERSION) {
      const message = `The checkpoint of distribute() has version ${restored.version}, and this millrace reads ${VERSION}. Upgrade it.`;
      throw new MillraceError('ERR_UNSUPPORTED', message);
    }
    this.#context = context;
    this.#distribution = distribution;
    this.#restored = restored;
    this.#identity = restored?.identity;
    this.#progress = new Progress(restored);
    context.absorbTallies(distribution.root, []);
  }

  pull(limit: number): Awaitable<Chunk> {
    return whenReady(this.#reception ?? this.#start(), (reception) =>
      until(() => {
        const chunk = reception.take(limit);
        if (chunk === END) return reception.close(true).then(() => END);
        return chunk ?? reception.wait().then(() => undefined, this.#blame);
      }),
    );
  }

  skip(count: number, picks: Picks | undefined): Awaitable<number> {
    return whenReady(this.#reception ?? this.#start(), (reception) => reception.pass(count, picks));
  }

  state(): () => State {
    const moment = this.#progress.now;
    return () => ({
      version: VERSION,
      identity: this.#identity,
      taken: this.#reception?.supply.save() ?? this.#restored?.taken,
      ...this.#progress.standingAt(moment),
    });
  }

  close(): Promise<void> | undefined {
    this.#isClosed = true;
    return this.#reception?.close(false);
  }

  async #start(): Promise<Reception> {
    const [context, distribution] = [this.#context, this.#distribution];
    const plan = await context.perRun(() => this.#plan()).catch(this.#blame);
    if (this.#isClosed) throw new Error('The stream is closed.');
    if ((this.#identity ??= plan.identity) !== plan.identity) {
      this.#blame(
        cannotResume('the list of files or a kernel of the remote pipeline has changed.'),
      );
    }
    const parts = { context, distribution, plan, progress: this.#progress };
    return (this.#reception = new Reception({ ...parts, taken: this.#restored?.taken }));
  }

  #plan(): Promise<PackedPlan> {
    const context = this.#context;
    const { root, kernelRoot, splitSize, seed } = this.#distribution;
    const keys = seed === undefined ? context.origin().keys : keysFrom(root, seed);
    return packPlan(root, { kernelRoot, splitSize, keys, signal: context.signal });
  }

  /** An error that names no remote node is this one's. */
  readonly #blame = (error: unknown): never => {
    const isOwn = error instanceof MillraceError && error.node === undefined;
    throw isOwn ? this.#context.fail(error).error : error;
  };
}
