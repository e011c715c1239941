import { performance } from 'node:perf_hooks';
import { adviceFor } from '../../stats/advice.ts';
import { diagnose } from '../../stats/bottleneck.ts';
import { Level } from '../../stats/level.ts';
import type { Stats } from '../../stats/types.ts';
import type { Pass } from '../pass.ts';
import { usableCores } from '../tuning/cpu-quota.ts';
import { nodeStatsOf } from './node-stats.ts';
import { examine } from './suspect.ts';

/** The consumer and the pipeline take turns if each has this part of the time or more. */
const GOOD_PART = 0.15;

/** Times a pass as its consumer sees it, and puts its statistics together. */
export class Reporter {
  readonly #pass: Pass;
  readonly #waiting = new Level();
  #startedAt: number | undefined;
  #closedAt: number | undefined;

  constructor(pass: Pass) {
    this.#pass = pass;
  }

  /** The consumer begins to wait, or ends a wait. */
  noteWait(change: 1 | -1): void {
    const now = this.#now();
    this.#startedAt ??= now;
    this.#waiting.change(change, now);
  }

  close(): void {
    this.#closedAt = performance.now();
  }

  stats(): Stats {
    const { root, run, course, epoch } = this.#pass;
    const { books, scheduler } = run;
    const { threads, memoryBudget, heldBytes, peakBytes } = scheduler;
    const now = this.#now();
    const elapsedMs = now - (this.#startedAt ?? now);
    const consumerWaitMs = this.#waiting.msUntil(now);
    const last = course.stream.meter!.station;
    const diagnosis = diagnose({ last, now, elapsedMs, consumerWaitMs, threads });
    const { delays, poolIsFull } = diagnosis;
    const nodes = nodeStatsOf(root, books, { now, delays, allowedMs: threads * elapsedMs });
    const [[node, worst], second] = [...nodes].sort(([, a], [, b]) => b.delayMs - a.delayMs);
    const station = books.stationsByNode().get(node);
    const isLimit = station !== undefined && diagnosis.outweighsConsumer(station);
    const advice = (): string[] =>
      adviceFor(examine(node, worst, station!, books, now), {
        threads,
        cores: usableCores(),
        poolIsFull,
        isBudgetFull: station!.readGauges?.().isShortOfMemory ?? false,
        epoch,
        runnerUp: second?.[1],
        takeTurns: last.readGauges === undefined && consumerWaitMs < elapsedMs * (1 - GOOD_PART),
      });
    return {
      elapsedMs,
      consumerWaitMs,
      bottleneck: isLimit ? node.name : null,
      advice: isLimit ? advice() : [],
      threads: {
        allowed: threads,
        busyMs: [...books.members.keys()].reduce((ms, { threadMs }) => ms + threadMs, 0),
      },
      memory: {
        budget: memoryBudget,
        held: Math.max(0, Math.round(heldBytes)),
        peak: Math.round(peakBytes),
      },
      nodes: [...nodes.values()],
    };
  }

  #now(): number {
    return this.#closedAt ?? performance.now();
  }
}
