import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { Backlog } from '../../graph/backlog.ts';
import { CHUNK_LIMIT, END, isFailure, type Chunk, type Failure } from '../../graph/chunk.ts';
import type { Share } from '../../graph/operator.ts';
import type { Feed, Standpoint } from '../feed.ts';
import type { Run } from '../run.ts';
import type { Needs } from '../scope.ts';
import { discard, type Stream } from '../streams/stream.ts';

/** Elements are dealt in rounds, one to each host, from the position `start` on. */
export interface Deal extends Share {
  readonly start: number;
  readonly even: boolean;
}

export function needsOf({ count, index, start }: Deal): Needs {
  return (position) => position >= start && (position - start) % count === index;
}

/**
 * Hands on one host's elements of a stream that every host reads. Its standpoint is the end of a
 * round, which all hosts in step have in common, so any number of hosts can go on from it.
 */
export class Dealer implements Feed {
  readonly #run: Run;
  readonly #stream: Stream;
  readonly #backlog: Backlog;
  readonly #deal: Deal;
  readonly #needs: Needs;
  /** The stream's position when it was opened. */
  readonly #origin: number;
  /** Elements whose rounds are not known to be whole. */
  readonly #held: Chunk = [];
  /** A failure of another host's may become this one's after a restore, until its round is over. */
  readonly #othersFailures: { readonly position: number; readonly failure: Failure }[] = [];
  #given = 0;
  #hasEnded = false;

  constructor(run: Run, stream: Stream, deal: Deal) {
    this.#run = run;
    this.#stream = stream;
    this.#backlog = new Backlog(stream);
    this.#deal = deal;
    this.#needs = needsOf(deal);
    this.#origin = stream.position;
  }

  pull(): Awaitable<Chunk> {
    this.#backlog.forgetBefore(this.#passOver(this.#given));
    return until(() => whenReady(this.#backlog.pull(CHUNK_LIMIT), (chunk) => this.#choose(chunk)));
  }

  standAt(rounds: number): Standpoint {
    const position = this.#passOver(rounds);
    const { start, count } = this.#deal;
    const pending = this.#hasEnded ? 0 : start + rounds * count - position;
    return { mark: this.#backlog.markAt(position), pending };
  }

  async skipAll(): Promise<number> {
    await this.#stream.skip(Infinity);
    return this.#rounds();
  }

  /** How many of this host's elements the stream has reached. */
  #rounds(): number {
    const { count, index, start, even } = this.#deal;
    const last = even ? count - 1 : index;
    return Math.max(0, Math.ceil((this.#stream.position - start - last) / count));
  }

  #choose(chunk: Chunk): Chunk | undefined {
    this.#hasEnded = chunk.length === 0;
    if (this.#hasEnded) return END;
    const first = this.#stream.position - chunk.length;
    const others: Chunk = [];
    chunk.forEach((element, offset) => {
      const position = first + offset;
      if (this.#needs(position)) this.#held.push(element);
      else if (isFailure(element)) this.#othersFailures.push({ position, failure: element });
      else others.push(element);
    });
    this.#run.leases.release(others);
    const own = this.#held.splice(0, this.#rounds() - this.#given);
    this.#given += own.length;
    return own.length > 0 ? own : undefined;
  }

  /** Is done with what lies before this host's last element of these rounds, and gives the position after it. */
  #passOver(rounds: number): number {
    const { count, index, start } = this.#deal;
    const afterOwn = rounds === 0 ? this.#origin : start + (rounds - 1) * count + index + 1;
    const end = this.#hasEnded ? this.#stream.position : afterOwn;
    const failures = this.#othersFailures;
    while (failures[0]?.position < end) discard(this.#run, [failures.shift()!.failure]);
    return end;
  }
}
