import test from 'ava';
import { toPrometheus } from '../../../src/stats/index.ts';
import { nodeStats, SAMPLE } from './sample.ts';

const SECOND = 'node="twin",node_id="1",op="map"';

const linesOf = (page: string, start: string): string[] =>
  page.split('\n').filter((line) => line.startsWith(start));

// `promtool check metrics` accepts these names and types without remark.
test('toPrometheus names each metric with its base unit, and each counter as a total', (t) => {
  t.deepEqual(
    linesOf(toPrometheus(SAMPLE), '# TYPE').map((line) => line.replace('# TYPE millrace_', '')),
    [
      'elapsed_seconds_total counter',
      'consumer_wait_seconds_total counter',
      'threads_allowed gauge',
      'threads_busy_seconds_total counter',
      'memory_budget_bytes gauge',
      'memory_held_bytes gauge',
      'memory_peak_bytes gauge',
      'node_elements_total counter',
      'node_output_bytes_total counter',
      'node_errors_total counter',
      'node_self_time_seconds_total counter',
      'node_delay_seconds_total counter',
      'node_concurrency gauge',
      'node_chunk_size gauge',
      'node_execution_time_seconds summary',
      'node_thread_utilization_ratio gauge',
      'node_buffer_size gauge',
      'node_buffer_capacity gauge',
      'node_buffer_utilization_ratio summary',
      'node_filtered_elements_total counter',
      'node_dropped_elements_total counter',
      'node_examples_total counter',
      'node_example_features summary',
      'node_example_feature_values summary',
      'node_bottleneck gauge',
    ],
  );
});

test('each family has one heading before its samples, and no series comes twice', (t) => {
  const page = toPrometheus(SAMPLE);
  const family = /# HELP (\w+) .+\n# TYPE \1 \w+\n(?:\1(?:_sum|_count)?(?:\{.+\})? \S+\n)+/gy;
  t.is(page.replace(family, ''), '');
  const series = linesOf(page, 'millrace').map((line) => line.slice(0, line.lastIndexOf(' ')));
  t.is(new Set(series).size, series.length);
  t.notRegex(toPrometheus({ ...SAMPLE, nodes: [nodeStats({})] }), /execution_time/);
});

test('values are in seconds, with +Inf for no limit and NaN for no observation', (t) => {
  const page = toPrometheus(SAMPLE);
  t.deepEqual(linesOf(page, 'millrace_node_execution'), [
    `millrace_node_execution_time_seconds{${SECOND},quantile="0"} 0.000001`,
    `millrace_node_execution_time_seconds{${SECOND},quantile="0.5"} 0.001`,
    `millrace_node_execution_time_seconds{${SECOND},quantile="0.9"} 0.002`,
    `millrace_node_execution_time_seconds{${SECOND},quantile="0.99"} 0.004`,
    `millrace_node_execution_time_seconds{${SECOND},quantile="1"} 0.005`,
    `millrace_node_execution_time_seconds_sum{${SECOND}} 0.008`,
    `millrace_node_execution_time_seconds_count{${SECOND}} 4`,
  ]);
  for (const line of [
    'millrace_consumer_wait_seconds_total 1.5',
    'millrace_memory_budget_bytes +Inf',
    `millrace_node_delay_seconds_total{${SECOND}} 1.25`,
    `millrace_node_buffer_utilization_ratio{${SECOND},quantile="0.5"} NaN`,
  ]) {
    t.true(page.includes(`\n${line}\n`), line);
  }
});

test('only one of two namesakes is the bottleneck, and none if the consumer is', (t) => {
  const marks = (bottleneck: string | null): string =>
    linesOf(toPrometheus({ ...SAMPLE, bottleneck }), 'millrace_node_bottleneck')
      .map((line) => line.at(-1))
      .join('');
  t.deepEqual([marks('twin'), marks('zip #3'), marks(null)], ['010', '001', '000']);
});

test('names and constant labels stay text', (t) => {
  const text = 'a\\n"} 1\nup{b="\t水$&\ud800';
  const escaped = 'a\\\\n\\"} 1\\nup{b=\\"\t水$&\ufffd';
  const stats = { ...SAMPLE, nodes: [nodeStats({ name: text })] };
  const page = toPrometheus(stats, { labels: { split: text }, namespace: 'train' });
  t.deepEqual(linesOf(page, 'train_node_errors'), [
    `train_node_errors_total{split="${escaped}",node="${escaped}",node_id="0",op="map"} 0`,
  ]);
  t.deepEqual(linesOf(page, 'train_threads_allowed'), [
    `train_threads_allowed{split="${escaped}"} 2`,
  ]);
});

test('toPrometheus refuses what would spoil the page', (t) => {
  const names = ['', '1st', 'a-b', 'a\n', 'é', '__name__', 'node', 'node_id', 'op', 'quantile'];
  for (const options of [
    ...names.map((name) => ({ labels: { [name]: 'x' } })),
    { labels: { rank: 0 } },
    { labels: ['x'] },
    { namespace: 'a b' },
    { namespace: '' },
    { label: {} },
  ]) {
    t.throws(() => toPrometheus(SAMPLE, options as never), { code: 'ERR_INVALID_ARGUMENT' });
  }
  t.throws(() => toPrometheus(undefined as never), { message: /iterator\.stats\(\)/ });
});
