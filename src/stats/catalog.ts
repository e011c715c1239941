import { invalidArgument, show } from '../errors.ts';
import { bottleneckOf } from './culprit.ts';
import type { Histogram, NodeStats, Stats } from './types.ts';

type Kind = 'counter' | 'gauge' | 'summary';

/** The unit that `stats()` uses. A word in braces names what is counted, as in OpenTelemetry. */
type Unit = 'ms' | 'ns' | 'By' | '1' | `{${string}}`;

type Description = readonly [name: string, kind: Kind, unit: Unit, help: string];

export type NodeMetric = Exclude<keyof NodeStats, 'name' | 'op' | 'prefix' | 'inputs' | 'runsOn'>;

// Dashboards and alerts go by these names, so they never change.
// oxfmt-ignore
export const NODE_METRICS: Readonly<Record<NodeMetric, Description>> = {
  elements: ['elements', 'counter', '{element}', 'Elements that the node has made.'],
  bytes: ['output', 'counter', 'By', 'Estimated size of the elements that the node has made.'],
  errors: ['errors', 'counter', '{error}', 'Failures that arose in the node.'],
  selfMs: ['self_time', 'counter', 'ms', 'Time spent in the node alone, summed over threads.'],
  delayMs: ['delay', 'counter', 'ms', 'Time for which the consumer waited for the node.'],
  concurrency: ['concurrency', 'gauge', '{call}', 'Calls or tasks that may be in flight.'],
  chunkSize: ['chunk_size', 'gauge', '{element}', 'Elements sent in one task.'],
  executionTime: ['execution_time', 'summary', 'ns', 'Time for a call of the function.'],
  threadUtilization: ['thread_utilization', 'gauge', '1', 'Mean of threads in use over threads allowed.'],
  bufferSize: ['buffer_size', 'gauge', '{element}', 'Elements that the node holds.'],
  bufferCapacity: ['buffer_capacity', 'gauge', '{element}', 'The most elements that the node may hold.'],
  bufferUtilization: ['buffer_utilization', 'summary', '1', 'How full the buffer was when elements were taken.'],
  filteredElements: ['filtered_elements', 'counter', '{element}', 'Elements that the filter kept.'],
  droppedElements: ['dropped_elements', 'counter', '{element}', 'Elements or failures that the node dropped.'],
  examplesCount: ['examples', 'counter', '{example}', 'Examples parsed.'],
  featuresCount: ['example_features', 'summary', '{feature}', 'Features in an Example.'],
  featureValuesCount: ['example_feature_values', 'summary', '{value}', 'Feature values in an Example.'],
};

// oxfmt-ignore
const PASS_METRICS: readonly (readonly [read: (stats: Stats) => number, ...Description])[] = [
  [(stats) => stats.elapsedMs, 'elapsed', 'counter', 'ms', 'Time since the first element was asked for.'],
  [(stats) => stats.consumerWaitMs, 'consumer_wait', 'counter', 'ms', 'Time for which the consumer waited.'],
  [({ threads }) => threads.allowed, 'threads_allowed', 'gauge', '{thread}', 'Pool threads that may be used.'],
  [({ threads }) => threads.busyMs, 'threads_busy', 'counter', 'ms', 'Time that pool threads spent on tasks.'],
  [({ memory }) => memory.budget, 'memory_budget', 'gauge', 'By', 'The limit on read-ahead.'],
  [({ memory }) => memory.held, 'memory_held', 'gauge', 'By', 'Read-ahead that is held.'],
  [({ memory }) => memory.peak, 'memory_peak', 'gauge', 'By', 'The most read-ahead that has been held.'],
];

const BOTTLENECK: Description = [
  'bottleneck',
  'gauge',
  '{node}',
  '1 if the node limits throughput.',
];

/** Names need not be unique, so `node_id`, the place in `Stats.nodes`, keeps nodes apart. */
const RESERVED_LABELS = ['node', 'node_id', 'op', 'quantile'];

export type Labels = Readonly<Record<string, string>>;

export interface Series {
  readonly labels: Labels;
  readonly value: number | Summary;
}

export interface Summary {
  readonly count: number;
  readonly sum: number;
  /** From the least value, quantile 0, to the greatest. NaN while there is none. */
  readonly quantiles: readonly (readonly [quantile: string, value: number])[];
}

/** A metric as monitoring systems take it, with times in seconds. */
export interface Metric {
  /** Its parts are joined by dots. It has no unit. */
  readonly name: string;
  readonly kind: Kind;
  readonly unit: Exclude<Unit, 'ms' | 'ns'> | 's';
  readonly help: string;
  read(stats: Stats): Series[];
}

type Reading = readonly [labels: Labels, value: number | Histogram | undefined];

export const METRICS: readonly Metric[] = [
  ...PASS_METRICS.map(([read, ...description]) =>
    defineMetric('', description, (stats) => [[{}, read(stats)]]),
  ),
  ...Object.entries(NODE_METRICS).map(([key, description]) =>
    defineMetric('node.', description, (stats) => byNode(stats, (node) => node[key as NodeMetric])),
  ),
  defineMetric('node.', BOTTLENECK, (stats) => {
    const slowest = bottleneckOf(stats);
    return byNode(stats, (node) => Number(node === slowest));
  }),
];

function defineMetric(
  scope: string,
  [name, kind, unit, help]: Description,
  read: (stats: Stats) => Reading[],
): Metric {
  const divisor = unit === 'ms' ? 1e3 : unit === 'ns' ? 1e9 : 1;
  return {
    name: scope + name,
    kind,
    unit: unit === 'ms' || unit === 'ns' ? 's' : unit,
    help,
    read: (stats) =>
      read(stats).flatMap(([labels, value]) => {
        if (value === undefined) return [];
        return {
          labels,
          value: typeof value === 'number' ? value / divisor : summarize(value, divisor),
        };
      }),
  };
}

function byNode({ nodes }: Stats, read: (node: NodeStats) => Reading[1]): Reading[] {
  return nodes.map((node, id) => [
    { node: node.name, node_id: String(id), op: node.op },
    read(node),
  ]);
}

function summarize({ count, sum, min, p50, p90, p99, max }: Histogram, divisor: number): Summary {
  const values = [min, p50, p90, p99, max];
  const quantiles = ['0', '0.5', '0.9', '0.99', '1'].map(
    (quantile, at) => [quantile, count === 0 ? NaN : values[at] / divisor] as const,
  );
  return { count, sum: sum / divisor, quantiles };
}

export function checkStats(stats: Stats): void {
  if (Array.isArray(stats?.nodes)) return;
  throw invalidArgument(`Expected what iterator.stats() gives, but got ${show(stats)}.`);
}

export function checkNamespace(namespace: unknown = 'millrace'): string {
  if (typeof namespace === 'string' && /^[a-z]\w*$/i.test(namespace)) return namespace;
  throw invalidArgument(
    `namespace must be a letter and then letters, digits or _, but got ${show(namespace)}.`,
  );
}

export function checkUnreserved(label: string): void {
  if (!RESERVED_LABELS.includes(label)) return;
  throw invalidArgument(`"${label}" is one of the metrics' own labels. Choose another name.`);
}
