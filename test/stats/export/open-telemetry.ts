import { DataPointType } from '@opentelemetry/sdk-metrics';
import test from 'ava';
import { observeStats } from '../../../src/stats/index.ts';
import { Collector, pointsOf } from './collector.ts';
import { SAMPLE } from './sample.ts';

const SECOND = { node: 'twin', node_id: '1', op: 'map' };
const sample = { stats: () => SAMPLE };

test('observeStats gives counters, gauges and summaries with their units', async (t) => {
  const collector = new Collector();
  observeStats(collector.meter, sample);
  const metrics = await collector.metrics();
  t.like(metrics, {
    'millrace.consumer_wait': {
      descriptor: { unit: 's' },
      isMonotonic: true,
      dataPoints: [{ value: 1.5 }],
    },
    'millrace.memory_held': { descriptor: { unit: 'By' }, dataPointType: DataPointType.GAUGE },
  });
  t.deepEqual(pointsOf(metrics['millrace.node.elements']).slice(0, 2), [
    [{ ...SECOND, node_id: '0' }, 3],
    [SECOND, 4],
  ]);
  const time = 'millrace.node.execution_time';
  t.deepEqual(pointsOf(metrics[time])[1], [{ ...SECOND, quantile: '0.5' }, 0.001]);
  t.deepEqual(pointsOf(metrics[`${time}.sum`]), [[SECOND, 0.008]]);
  t.deepEqual(pointsOf(metrics[`${time}.count`]), [[SECOND, 4]]);
  t.false('millrace.memory_budget' in metrics);
  t.false('millrace.node.buffer_utilization' in metrics);
});

test('iterators that share a meter are read once a collection, until each is stopped', async (t) => {
  const collector = new Collector();
  const reads = { train: 0, test: 0 };
  const [stopTrain] = (['train', 'test'] as const).map((split) =>
    observeStats(
      collector.meter,
      { stats: () => ({ ...SAMPLE, elapsedMs: 1000 * ++reads[split] }) },
      { attributes: { split }, namespace: 'app' },
    ),
  );
  await collector.metrics();
  t.deepEqual(pointsOf((await collector.metrics())['app.elapsed']), [
    [{ split: 'train' }, 2],
    [{ split: 'test' }, 2],
  ]);
  stopTrain();
  stopTrain();
  t.deepEqual(pointsOf((await collector.metrics())['app.elapsed']).at(-1), [{ split: 'test' }, 3]);
  t.deepEqual(reads, { train: 2, test: 3 });
});

test('observeStats checks its arguments at once', (t) => {
  const { meter } = new Collector();
  for (const call of [
    () => observeStats({} as never, sample),
    () => observeStats(meter, SAMPLE as never),
    () => observeStats(meter, sample, { attributes: { op: 'x' } }),
    () => observeStats(meter, sample, { attributes: 'x' as never }),
    () => observeStats(meter, sample, { namespace: '1' }),
    () => observeStats(meter, sample, { labels: {} } as never),
  ]) {
    t.throws(call, { code: 'ERR_INVALID_ARGUMENT' });
  }
});
