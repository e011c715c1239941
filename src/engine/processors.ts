import { whenReady, type Awaitable } from '../awaitable.ts';
import { CHUNK_LIMIT } from '../graph/chunk.ts';
import type { Transform } from './step.ts';
import type { Processor } from './streams/job-queue.ts';

const AUTO_CHUNKS = 4;
/** Finished calls may wait behind a slow one. This many times the concurrency keeps the rest busy. */
const WINDOW_FACTOR = 4;
/** What 'auto' means for a closure. */
const AUTO_CONCURRENCY = 16;

/** Holds elements as they are: `prefetch`. */
export function holding(size: number | 'auto'): Processor {
  return {
    jobSize: CHUNK_LIMIT,
    maxJobs: size === 'auto' ? AUTO_CHUNKS : Infinity,
    maxElements: size === 'auto' ? Infinity : size,
    canStart: () => true,
    process: (elements) => elements,
    close() {},
  };
}

/** Overlaps calls on this thread. Each is a job, so that a slow one holds up no other. */
export function overlapping(
  concurrency: number | 'auto',
  prepare: () => Awaitable<Transform>,
): Processor {
  const limit = concurrency === 'auto' ? AUTO_CONCURRENCY : concurrency;
  let prepared: Awaitable<Transform> | undefined;
  return {
    jobSize: 1,
    maxJobs: limit * WINDOW_FACTOR,
    maxElements: Infinity,
    canStart: (running) => running < limit,
    process: ([element], [index]) =>
      whenReady((prepared ??= prepare()), (transform) =>
        whenReady(transform(element, index), (result) => [result]),
      ),
    close() {},
  };
}

/** Has a processor see other positions than its stage does. */
export function renumbered(
  processor: Processor,
  indexAt: ((position: number) => number) | undefined,
): Processor {
  if (indexAt === undefined) return processor;
  return {
    get jobSize() {
      return processor.jobSize;
    },
    get maxJobs() {
      return processor.maxJobs;
    },
    maxElements: processor.maxElements,
    canStart: (running) => processor.canStart(running),
    process: (elements, positions, byteLimit) =>
      processor.process(elements, positions.map(indexAt), byteLimit),
    close: () => processor.close(),
  };
}
