import { whenReady, type Awaitable } from '../../awaitable.ts';
import { pinFailures } from '../../graph/chunk.ts';
import type { Mark } from '../../graph/mark.ts';
import { expand, type Packed } from '../../graph/packed.ts';
import type { Picks } from '../../graph/picks.ts';
import { entriesSince, Trail } from '../../graph/trail.ts';
import type { Effect } from '../scope.ts';
import type { Job } from './job-queue.ts';
import { checkMark, type Opening } from './opening.ts';
import { Stage, type StageParts } from './stage.ts';

/** Runs of consecutive positions, as start and length in turn. */
type Runs = readonly number[];

interface State {
  /** How far the input had been read. */
  readonly read: number;
  /** The positions before that whose results had not been handed on. */
  readonly pending: Runs;
  /** The order in which results were handed on from here, up to when the mark was saved. */
  readonly order: Runs;
}

export const UNORDERED = 'unordered';

function toRuns(positions: readonly number[]): Runs {
  const runs: number[] = [];
  for (const position of positions) {
    if (runs[runs.length - 2] + runs[runs.length - 1] === position) runs[runs.length - 1]++;
    else runs.push(position, 1);
  }
  return runs;
}

function fromRuns(runs: Runs): number[] {
  const positions: number[] = [];
  for (let i = 0; i < runs.length; i += 2) {
    for (let offset = 0; offset < runs[i + 1]; offset++) positions.push(runs[i] + offset);
  }
  return positions;
}

/**
 * Gives results as they finish. What lies downstream resumes by counting elements, so the order is
 * logged, and a restored stage follows the log before it takes any liberty again.
 */
export class UnorderedStage extends Stage {
  readonly #handed = new Trail<readonly number[]>();
  #restored: State | undefined;
  /** The logged order, and how much of it has been followed. */
  readonly #script: readonly number[];
  #followed = 0;
  #read: number;

  constructor(parts: StageParts, { scope, journal, mark }: Opening) {
    super(parts, { run: scope.run, journal, position: mark?.position ?? 0, skip: mark?.skip });
    checkMark(mark, UNORDERED);
    this.#restored = mark?.state as State | undefined;
    this.#script = fromRuns(this.#restored?.order ?? []);
    this.#read = this.input.position;
  }

  override mark(): Mark {
    return {
      op: UNORDERED,
      position: this.given,
      skip: this.owed,
      state: this.#state(),
      inputs: [[0, this.backlog.markAt(this.#oldestPending())]],
      bookmark: this.journal.bookmark(),
    };
  }

  protected override read(limit: number): Awaitable<Packed> {
    return whenReady(this.#reload(), () => super.read(limit));
  }

  protected override pass(count: number, picks: Picks | undefined): Awaitable<number> {
    if (this.isFeeding) return 0;
    return whenReady(this.#reload(), () => {
      const scripted = Math.min(count, this.#script.length - this.#followed);
      const passed = picks?.within(scripted)[0] ?? scripted;
      if (passed > 0) this.#passScripted(passed);
      if (passed > 0 || picks !== undefined || this.queue.jobs.length > 0) {
        return picks?.pass(passed, []) ?? passed;
      }
      return whenReady(this.input.skip(count), (skipped) => {
        this.#read += skipped;
        return skipped;
      });
    });
  }

  protected override nextFinished(): Job | undefined {
    if (this.#followed < this.#script.length) return super.nextFinished();
    return this.queue.jobs.find((job) => job.status === 'finished');
  }

  protected override onHanded({ indices, handed }: Job, count: number): void {
    this.#log(indices.slice(handed - count, handed));
    this.backlog.forgetBefore(this.#oldestPending());
  }

  protected override admit(chunk: Packed, indices: readonly number[], effects: Effect[]): void {
    this.#read += chunk.length;
    super.admit(pinFailures(expand(chunk)), indices, effects);
  }

  #state(): () => State {
    const restored = this.#restored;
    const read = restored?.read ?? this.#read;
    const jobs = this.queue.jobs.map(({ indices, handed }) => ({ indices, handed }));
    const since = this.#handed.now;
    return () => ({
      read,
      pending:
        restored?.pending ?? toRuns(jobs.flatMap(({ indices, handed }) => indices.slice(handed))),
      order: toRuns([...entriesSince(since).flat(), ...this.#script.slice(this.#followed)]),
    });
  }

  #oldestPending(): number {
    const isScripted = this.#followed < this.#script.length;
    let oldest = this.#read;
    for (const { indices, handed } of this.queue.jobs) {
      // Only the script is not in ascending order.
      const end = isScripted ? indices.length : handed + 1;
      for (let i = handed; i < end; i++) oldest = Math.min(oldest, indices[i]);
    }
    return oldest;
  }

  #log(positions: readonly number[]): void {
    this.#handed.add(positions);
    this.#followed = Math.min(this.#script.length, this.#followed + positions.length);
  }

  #passScripted(count: number): void {
    const [job] = this.queue.jobs;
    this.#log(job.indices.slice(0, count));
    this.run.leases.release(job.elements.slice(0, count));
    job.elements = job.elements.slice(count);
    job.indices = job.indices.slice(count);
    if (job.indices.length === 0) this.queue.remove(job);
  }

  /** Reads again every element that is pending or in the log, and queues the logged ones first. */
  #reload(): Awaitable<void> {
    if (this.#restored === undefined) return undefined;
    const { read, pending } = this.#restored;
    const script = this.#script;
    const end = script.reduce((last, position) => Math.max(last, position + 1), read);
    const positions = fromRuns([...pending, read, end - read]).toSorted((a, b) => a - b);
    return whenReady(this.backlog.revisit(positions, end), (elements) => {
      const byPosition = new Map(
        pinFailures(elements).map((element, i) => [positions[i], element]),
      );
      const scripted = new Set(script);
      for (const indices of [script, positions.filter((position) => !scripted.has(position))]) {
        const inputs = indices.map((position) => byPosition.get(position));
        if (indices.length > 0) this.queue.add(inputs, indices, [], false);
      }
      this.#read = end;
      this.#restored = undefined;
    });
  }
}
