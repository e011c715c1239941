import { performance } from 'node:perf_hooks';
import { clearTimeout, setTimeout } from 'node:timers';
import { Backlog } from '../../graph/backlog.ts';
import { CHUNK_LIMIT, pinFailures, type Chunk } from '../../graph/chunk.ts';
import { Journal, type Notes } from '../../graph/journal.ts';
import { settle, type Mark } from '../../graph/mark.ts';
import type { Node } from '../../graph/operator.ts';
import { weigh } from '../../tensor/weigh.ts';
import { open } from '../open.ts';
import { planInner } from '../planner.ts';
import { TASK_MS, type Portion, type StepDescription } from '../pool/tasks.ts';
import { DEFAULT_MEMORY_BUDGET, Run } from '../run.ts';
import { innerScope, type Effect } from '../scope.ts';
import type { Stream } from '../streams/stream.ts';

export interface InnerOpening {
  readonly step: StepDescription;
  readonly index: number;
  readonly failuresAreDropped: boolean;
  readonly mark?: Mark | undefined;
  readonly notes: Notes | undefined;
}

/** Several may be open on each thread. */
const INNER_BUDGET = DEFAULT_MEMORY_BUDGET / 16;

/** An inner dataset that stays open on a pool thread from one portion to the next. */
export class LiveInner {
  /** How many elements have gone into portions. */
  position: number;
  readonly #run = new Run(0, INNER_BUDGET);
  readonly #effects: Effect[] = [];
  readonly #stream: Stream;
  readonly #backlog: Backlog;
  #chunkSize = 1;
  /** A pull that outlasted the previous portion. */
  #pending: Promise<Chunk> | undefined;

  constructor(root: Node, { step, index, failuresAreDropped, mark, notes }: InnerOpening) {
    const outer = { run: this.#run, round: step.round, effects: this.#effects };
    const scope = innerScope(outer, root, () => step.key, index);
    const journal = new Journal(notes);
    this.#stream = open(planInner(root, failuresAreDropped), { scope, journal, mark });
    this.#backlog = new Backlog(this.#stream);
    this.position = this.#stream.position;
  }

  /** Waits for one element, and takes as many more as come within a task's time. */
  async read(limit: number, byteLimit: number): Promise<Portion> {
    const before = this.#backlog.markAt(this.position);
    const deadline = performance.now() + TASK_MS;
    const elements: Chunk = [];
    let chunk: Chunk | undefined;
    let bytes = 0;
    while (elements.length < limit && bytes < byteLimit) {
      const pulled =
        this.#pending ?? this.#backlog.pull(Math.min(this.#chunkSize, limit - elements.length));
      chunk = Array.isArray(pulled)
        ? pulled
        : await this.#await(pulled, elements.length > 0 ? deadline : undefined);
      if (chunk === undefined || chunk.length === 0) break;
      // The calling thread decides what becomes of a failure, and this thread never hears of it.
      for (const element of pinFailures(chunk)) elements.push(element);
      bytes += weigh(chunk);
      const affordable = Math.ceil((byteLimit * elements.length) / bytes / 2);
      this.#chunkSize = Math.min(this.#chunkSize * 4, affordable, CHUNK_LIMIT);
      if (performance.now() > deadline) break;
    }
    this.position += elements.length;
    await this.#run.reports.flush();
    for (const effect of this.#effects.splice(0)) effect();
    const after = settle(this.#backlog.markAt(this.position)).mark;
    return { elements, before: settle(before), after, isLast: chunk?.length === 0 };
  }

  close(): void {
    this.#stream.close();
    this.#run.close();
  }

  async #await(pull: Promise<Chunk>, deadline: number | undefined): Promise<Chunk | undefined> {
    this.#pending = pull;
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<undefined>((resolve) => {
      if (deadline === undefined) return;
      timer = setTimeout(resolve, Math.max(1, deadline - performance.now()), undefined);
    });
    const chunk = await Promise.race([pull, late]).finally(() => clearTimeout(timer));
    if (chunk !== undefined) this.#pending = undefined;
    return chunk;
  }
}
