import { performance } from 'node:perf_hooks';
import { clearTimeout, setTimeout } from 'node:timers';
import { Backlog } from '../../graph/backlog.ts';
import { CHUNK_LIMIT, pinFailures, type Chunk } from '../../graph/chunk.ts';
import { Journal, type Notes } from '../../graph/journal.ts';
import { notesFrom, settle, type Mark } from '../../graph/mark.ts';
import type { FileListener, Node } from '../../graph/operator.ts';
import type { Tally } from '../../stats/tally.ts';
import { heftOf } from '../../tensor/weigh.ts';
import { asIfSent } from '../codec/unpack.ts';
import { open } from '../open.ts';
import { planInner } from '../planner.ts';
import { TASK_MS, type Portion, type StepDescription } from '../pool/tasks.ts';
import type { Drop } from '../reports.ts';
import { Run } from '../run.ts';
import { innerScope, type Effect } from '../scope.ts';
import type { Stream } from '../streams/stream.ts';

export interface InnerOpening {
  readonly step: StepDescription;
  readonly index: number;
  readonly failuresAreDropped: boolean;
  readonly byteLimit: number;
  readonly isSerial?: boolean;
  readonly mark?: Mark | undefined;
  readonly notes: Notes | undefined;
}

/** Sending a mark may take at most about one part in this many of the time. */
const MARK_COST_RATIO = 20;

/** An inner dataset that stays open on a pool thread from one portion to the next. */
export class LiveInner {
  /** How many elements have gone into portions. */
  position: number;
  readonly op: string;
  readonly #run: Run;
  readonly #tally: Tally;
  readonly #effects: Effect[] = [];
  readonly #files: Parameters<FileListener>[] = [];
  readonly #drops: Drop[] = [];
  readonly #stream: Stream;
  readonly #backlog: Backlog;
  /** The latest mark that the calling thread has. */
  #sent: Mark;
  #nextMarkAt = 0;
  #chunkSize = 1;
  /** A pull that outlasted the previous portion. */
  #pending: Promise<Chunk> | undefined;

  constructor(root: Node, opening: InnerOpening) {
    const { step, index, failuresAreDropped, byteLimit, isSerial, mark, notes } = opening;
    this.#run = new Run(0, byteLimit);
    this.#run.reports.onDrop = (drop) => this.#drops.push(drop);
    const onFile: FileListener = (...file) => this.#files.push(file);
    const outer = { run: this.#run, round: step.round, effects: this.#effects, onFile };
    const scope = innerScope(outer, root, root, () => step.key, index);
    this.#tally = this.#run.books.tallyOf(root);
    const journal = new Journal(notes);
    this.#stream = open(planInner(root, failuresAreDropped, isSerial), { scope, journal, mark });
    this.#backlog = new Backlog(this.#stream);
    this.position = this.#stream.position;
    this.#sent = this.#stream.mark();
    this.op = this.#sent.op;
  }

  /** Waits for one element, and takes as many more as come within a task's time. */
  async read(limit: number, byteLimit: number): Promise<Portion> {
    // Asking for nothing still carries out the skip of the mark that it was opened at.
    if (limit === 0) await this.#stream.skip(0);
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
      bytes += heftOf(chunk).bytes;
      const affordable = Math.ceil((byteLimit * elements.length) / bytes / 2);
      this.#chunkSize = Math.min(this.#chunkSize * 4, affordable, CHUNK_LIMIT);
      if (performance.now() > deadline) break;
    }
    this.position += elements.length;
    await this.#run.reports.flush();
    for (const effect of this.#effects.splice(0)) effect();
    const notes = notesFrom(this.#sent);
    const after = limit === 0 ? undefined : this.#markIfDue();
    const [drops, files] = [this.#drops.splice(0), this.#files.splice(0)];
    const calls = this.#tally.drain().inner;
    return { elements, notes, drops, files, calls, after, isLast: chunk?.length === 0 };
  }

  close(): Promise<void> {
    this.#stream.close();
    this.#run.close();
    return this.#run.cleanedUp();
  }

  /** State that is large is sent rarely, and state that cannot be sent never. A replay makes up for it. */
  #markIfDue(): Mark | undefined {
    const start = performance.now();
    const mark = this.#backlog.markAt(this.position);
    if (start < this.#nextMarkAt) return undefined;
    try {
      const copy = asIfSent(settle(mark).mark, 'the state') as Mark;
      this.#sent = mark;
      return copy;
    } catch {
      return undefined;
    } finally {
      this.#nextMarkAt = start + (performance.now() - start) * MARK_COST_RATIO;
    }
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
