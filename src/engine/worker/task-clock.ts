import { performance } from 'node:perf_hooks';
import type { TaskTime } from '../pool/tasks.ts';

const { nodeTiming } = performance;

let tasksInFlight = 0;
/** The busy time that a task would have been given, had it been in flight from the thread's start. */
let sharedMs = 0;
let countedMs = 0;

/** The time for which this thread has been busy since the last call. */
function takeBusyMs(): number {
  const before = countedMs;
  countedMs = performance.now() - nodeTiming.idleTime;
  return countedMs - before;
}

function shareOut(): void {
  const ms = takeBusyMs();
  if (tasksInFlight > 0) sharedMs += ms / tasksInFlight;
}

/** Times a task. Whose work follows an `await` cannot be told, so the tasks in flight share that. */
export class TaskClock {
  startedAt = 0;
  #idleAtStart = 0;
  #sharedAtStart = 0;
  #ownMs = 0;

  constructor() {
    this.restart();
    tasksInFlight++;
  }

  restart(): void {
    shareOut();
    this.startedAt = performance.now();
    this.#idleAtStart = nodeTiming.idleTime;
    this.#sharedAtStart = sharedMs;
  }

  /** Runs work that is this task's alone. */
  own<T>(work: () => T): T {
    shareOut();
    try {
      return work();
    } finally {
      this.#ownMs += takeBusyMs();
    }
  }

  stop(): TaskTime {
    shareOut();
    tasksInFlight--;
    const ms = performance.now() - this.startedAt;
    const busyMs = Math.min(ms, this.#ownMs + sharedMs - this.#sharedAtStart);
    return { ms, busyMs, idleMs: nodeTiming.idleTime - this.#idleAtStart };
  }
}
