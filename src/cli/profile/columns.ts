import type { Histogram, NodeStats, Stats } from '../../stats/types.ts';
import { formatBytes, formatCount, formatDuration, formatPercent } from '../output/units.ts';
import { formatShare } from './figures.ts';

export interface Column {
  readonly title: string;
  readonly meaning: string;
  /** A terminal has no room for the others. */
  readonly isKey?: boolean;
  /** Undefined where it does not apply. */
  readonly cell: (node: NodeStats, stats: Stats) => string | undefined;
}

const maybe = (value: number | undefined, format: (value: number) => string): string | undefined =>
  value === undefined ? undefined : format(value);

const ifAny = (histogram: Histogram | undefined): Histogram | undefined =>
  histogram?.count ? histogram : undefined;

const meanOf = (histogram: Histogram | undefined): number | undefined =>
  ifAny(histogram) && histogram!.sum / histogram!.count;

const formatNanoseconds = (ns: number): string => formatDuration(ns / 1e6);

const COLUMNS: readonly Column[] = [
  {
    title: 'Elements',
    meaning: 'The elements that it made, with those read ahead',
    isKey: true,
    cell: ({ elements }) => formatCount(elements),
  },
  {
    title: 'Size',
    meaning: 'Their estimated size',
    cell: ({ bytes }) => maybe(bytes || undefined, formatBytes),
  },
  {
    title: 'Waited for',
    meaning: 'The part of the run that the consumer spent waiting for it',
    isKey: true,
    cell: ({ delayMs }, stats) => formatShare(delayMs, stats),
  },
  {
    title: 'Own time',
    meaning: 'The time in it alone, summed over threads and calls that overlap',
    isKey: true,
    cell: ({ selfMs }) => formatDuration(selfMs),
  },
  {
    title: 'Per call',
    meaning: 'The mean time for a call of its function',
    isKey: true,
    cell: ({ executionTime }) => maybe(meanOf(executionTime), formatNanoseconds),
  },
  {
    title: 'p99',
    meaning: 'The time for a call in the slowest hundredth of its chunks',
    cell: ({ executionTime }) => maybe(ifAny(executionTime)?.p99, formatNanoseconds),
  },
  {
    title: 'At once',
    meaning: 'The calls or tasks that may be in flight',
    isKey: true,
    cell: ({ concurrency }) => maybe(concurrency, formatCount),
  },
  {
    title: 'Chunk',
    meaning: 'The elements in one task',
    cell: ({ chunkSize }) => maybe(chunkSize, formatCount),
  },
  {
    title: 'Threads',
    meaning: 'Threads in use over threads allowed',
    cell: ({ threadUtilization }) => maybe(threadUtilization, formatPercent),
  },
  {
    title: 'Buffer',
    meaning: 'How full its buffer was, on average, when elements were taken',
    isKey: true,
    cell: ({ bufferUtilization }) => maybe(meanOf(bufferUtilization), formatPercent),
  },
  {
    title: 'Dropped',
    meaning: 'The elements that it turned down, or the failures that it dropped',
    isKey: true,
    cell: ({ droppedElements }) => maybe(droppedElements || undefined, formatCount),
  },
  {
    title: 'Errors',
    meaning: 'The failures that arose in it',
    isKey: true,
    cell: ({ errors }) => maybe(errors || undefined, formatCount),
  },
];

/** The figures that apply to any node of this pipeline. */
export const columnsFor = (stats: Stats): Column[] =>
  COLUMNS.filter(({ cell }) => stats.nodes.some((node) => cell(node, stats) !== undefined));
