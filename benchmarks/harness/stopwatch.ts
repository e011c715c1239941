import { cpuMicroseconds } from './usage.ts';

/** Adds up milliseconds of CPU time, on all threads, by key. */
export class Stopwatch {
  readonly laps: Record<string, number> = {};

  time<T>(key: string, work: () => T): T {
    const stop = this.start(key);
    const result = work();
    stop();
    return result;
  }

  start(key: string): () => void {
    const start = cpuMicroseconds();
    return () => {
      this.laps[key] = (this.laps[key] ?? 0) + (cpuMicroseconds() - start) / 1000;
    };
  }
}
