import type { Histogram, NodeStats, Stats } from '../../../src/stats/index.ts';

export const TIMES: Histogram = {
  count: 4,
  sum: 8e6,
  min: 1e3,
  max: 5e6,
  p50: 1e6,
  p90: 2e6,
  p99: 4e6,
};
const EMPTY: Histogram = { count: 0, sum: 0, min: 0, max: 0, p50: 0, p90: 0, p99: 0 };

export function nodeStats(fields: Partial<NodeStats>): NodeStats {
  return {
    name: 'twin',
    op: 'map',
    prefix: 'Iterator::zip::map',
    inputs: [],
    runsOn: 'pool',
    elements: 0,
    bytes: 0,
    errors: 0,
    selfMs: 0,
    delayMs: 0,
    ...fields,
  };
}

/** Two nodes with one name and prefix, of which the second is the bottleneck and has every metric. */
export const SAMPLE: Stats = {
  elapsedMs: 2500,
  consumerWaitMs: 1500,
  bottleneck: 'twin',
  advice: [],
  threads: { allowed: 2, busyMs: 4000 },
  memory: { budget: Infinity, held: 10, peak: 20 },
  nodes: [
    nodeStats({ elements: 3, delayMs: 1 }),
    nodeStats({
      elements: 4,
      bytes: 32,
      errors: 1,
      selfMs: 8,
      delayMs: 1250,
      concurrency: 2,
      chunkSize: 16,
      executionTime: TIMES,
      threadUtilization: 0.8,
      bufferSize: 5,
      bufferCapacity: 6,
      bufferUtilization: EMPTY,
      filteredElements: 7,
      droppedElements: 0,
      examplesCount: 9,
      featuresCount: { ...EMPTY, count: 9 },
      featureValuesCount: { ...EMPTY, count: 9 },
    }),
    nodeStats({ name: 'zip #3', op: 'zip', prefix: 'Iterator::zip', inputs: [0, 1], elements: 3 }),
  ],
};
