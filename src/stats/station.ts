import { Distribution } from './distribution.ts';
import { Level } from './level.ts';

/** What a stage has chosen, and what it holds. */
export interface Gauges {
  readonly concurrency?: number | undefined;
  readonly chunkSize?: number | undefined;
  readonly bufferSize: number;
  readonly bufferCapacity: number;
  /** The part of its results that it has handed on. */
  readonly handedPart: number;
  /** The memory budget, and nothing else, keeps it from running more at once. */
  readonly isShortOfMemory: boolean;
}

/** Where time goes: one node, or several whose functions are fused. */
export class Station {
  /** The stations that it pulls from. */
  readonly sources = new Set<Station>();
  /** While its consumer waits for it. */
  readonly asked = new Level();
  /** While it is asked and runs on the calling thread. */
  readonly working = new Level();
  /** While it is asked and waits for anything but its sources. */
  readonly waiting = new Level();
  /** The part of that in which the thread worked for other stations. */
  crowdedMs = 0;
  /** The time that its tasks, or its overlapping calls, took from start to end. */
  callMs = 0;
  /** The parts of that for which they kept a pool thread busy, and for which it was idle. */
  threadMs = 0;
  restMs = 0;
  /** When the first of its tasks began. */
  firstTaskAt = Infinity;
  /** Of the latest stage that was opened for it. */
  readGauges: (() => Gauges) | undefined;
  readonly bufferUtilization = new Distribution();
  #takenMs = 0;

  get usesPool(): boolean {
    return this.firstTaskAt !== Infinity;
  }

  addTask(startMs: number, ms: number, busyMs: number, idleMs: number): void {
    this.callMs += ms;
    this.threadMs += busyMs;
    this.restMs += idleMs;
    this.firstTaskAt = Math.min(this.firstTaskAt, startMs);
  }

  /** Its waits, less the time that they were drawn out by other work. */
  idleMs(now: number): number {
    return this.waiting.msUntil(now) - this.crowdedMs;
  }

  /** Its waits are for its calls, if it has any, and so are not counted again. */
  selfMs(now: number): number {
    const workingMs = this.working.msUntil(now);
    if (this.usesPool) return workingMs + this.threadMs + this.restMs;
    return this.callMs > 0 ? Math.max(workingMs, this.callMs) : workingMs + this.idleMs(now);
  }

  /** What `selfMs` has gained since the last time. */
  takeSelfMs(now: number): number {
    const gained = Math.max(0, this.selfMs(now) - this.#takenMs);
    this.#takenMs += gained;
    return gained;
  }
}
