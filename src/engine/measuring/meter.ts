import { isFailure, type Chunk, type Failure } from '../../graph/chunk.ts';
import type { Node } from '../../graph/operator.ts';
import { expand, type Packed } from '../../graph/packed.ts';
import { payloadOf } from '../../stats/payload.ts';
import type { Station } from '../../stats/station.ts';
import type { Tally } from '../../stats/tally.ts';
import type { Plan } from '../planner.ts';
import type { Needs, Scope } from '../scope.ts';
import type { Books } from './books.ts';
import { Stopwatch } from './stopwatch.ts';

/** An inner dataset has none: its time and its failures are those of the node that opened it. */
export const meterFor = (plan: Plan, scope: Scope): Meter | undefined =>
  scope.host === undefined ? new Meter(plan, scope) : undefined;

/** Measures one stream: its time, and the elements and failures that it gives. */
export class Meter {
  readonly station: Station;
  readonly stopwatch: Stopwatch;
  /** How many replays were asked of this stream and have not ended. */
  replays = 0;
  readonly #books: Books;
  readonly #kind: Plan['kind'];
  readonly #nodes: readonly Node[];
  readonly #tally: Tally;
  readonly #needs: Needs | undefined;
  readonly #filters: boolean;
  readonly #timesCalls: boolean;
  #consumer: Meter | undefined;

  constructor(plan: Plan, { run: { books }, needs }: Scope) {
    const { node, kind } = plan;
    const { filters = false, callsItself = false } = node.operator.traits ?? {};
    this.#books = books;
    this.#kind = kind;
    this.#nodes = kind === 'calls' ? plan.nodes : [node];
    this.#tally = books.tallyOf(node);
    this.#needs = needs;
    this.#filters = filters && kind === 'cursor';
    this.#timesCalls = callsItself;
    this.station = books.stationOf(node, this.#nodes);
    this.stopwatch = new Stopwatch(
      this.station,
      () => this.#nodes.map(({ name }) => name),
      kind !== 'readAhead',
    );
  }

  get isReplaying(): boolean {
    return this.replays > 0 || (this.#consumer?.isReplaying ?? false);
  }

  /** Lets time and replays be followed from this stream to one that it reads. */
  reads(input: Meter | undefined): void {
    if (input === undefined) return;
    input.#consumer = this;
    input.stopwatch.feeds(this.stopwatch);
  }

  /** Counts a chunk that begins at `position`. Functions count their own results, as they make them. */
  count(chunk: Packed, position: number): void {
    const failures =
      this.#books.mayHaveFailures && Array.isArray(chunk) ? chunk.filter(isFailure) : undefined;
    const given = chunk.length - (failures?.length ?? 0);
    const arisen = failures?.filter((failure) => this.#claim(failure)).length ?? 0;
    if (this.#consumer !== undefined && this.#consumer.#filters)
      this.#consumer.#tally.dropped += given;
    if (this.#filters) this.#tally.dropped -= given + arisen;
    // Its cursor has counted the lists that then could not be stacked.
    if (this.#kind === 'collate') this.#tally.elements -= arisen;
    if (this.#kind !== 'cursor') return;
    const isPlain = given === chunk.length && this.#needs === undefined;
    const made = isPlain ? chunk : this.#madeHere(expand(chunk), position);
    this.#tally.elements += made.length;
    this.#tally.bytes += payloadOf(made);
    if (this.#timesCalls && made.length > 0) {
      this.#tally.executionTime.add((this.stopwatch.takeOwnMs() * 1e6) / made.length, made.length);
    }
  }

  /** A failure that a replay meets has been counted before the checkpoint. */
  passOver(chunk: Packed): void {
    if (!this.#books.mayHaveFailures || !Array.isArray(chunk)) return;
    for (const element of chunk) if (isFailure(element)) element.isCounted = true;
  }

  #madeHere(chunk: Chunk, position: number): Chunk {
    return chunk.filter(
      (element, i) => !isFailure(element) && this.#needs?.(position + i) !== false,
    );
  }

  /** The first stream to give a failure is the one in which it arose. */
  #claim(failure: Failure): boolean {
    if (failure.isCounted) return false;
    failure.isCounted = true;
    const culprit = this.#nodes.find(({ name }) => name === failure.error.node);
    (culprit === undefined ? this.#tally : this.#books.tallyOf(culprit)).errors++;
    return true;
  }
}
