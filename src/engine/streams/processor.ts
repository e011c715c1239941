import type { Awaitable } from '../../awaitable.ts';
import type { Packed } from '../../graph/packed.ts';

/** The memory for a job's results. */
export interface Allowance {
  /** The job may stop short after this. */
  readonly byteLimit: number;
  /** Results beyond this show that the jobs started beside it were misjudged too. */
  readonly surprisingBytes: number;
}

/** What a stage does to its elements, and how much of it may go on at once. */
export interface Processor {
  /** The most elements for the next job. */
  readonly jobSize: number;
  /** The most bytes for it, if fewer than a chunk may have. */
  readonly jobBytes?: number | undefined;
  /** The most jobs, and elements, that may be running or finished and not yet taken. */
  readonly maxJobs: number;
  readonly maxElements: number;
  /** How many times `maxJobs` may be held, where that keeps the consumer from waiting. */
  readonly maxStretch: number;
  /** How many jobs may now run at once, if they call a function. */
  readonly concurrency?: number;
  /** Whether its jobs are tasks that call kernels. */
  readonly isPooled?: boolean;
  canStart(running: number): boolean;
  /**
   * Gives the results for the first elements, and takes over those elements' leases. It gives none
   * only after a surprise, for the job to be judged again.
   */
  process(elements: Packed, indices: readonly number[], allowance: Allowance): Awaitable<Packed>;
  /** The consumer has to wait for a result. */
  noteStarved?(): void;
  close(): void;
}
