import test from 'ava';
import { Dataset } from '../../../src/index.ts';
import { flattenStats, observeStats, toPrometheus } from '../../../src/stats/index.ts';
import { double } from '../../support/kernels.ts';
import { Collector, pointsOf } from './collector.ts';

/** Both inputs have the same names and prefixes. One filter drops 20 elements, and the other none. */
function twins(): Dataset<unknown> {
  const from = (limit: number, count: number): Dataset<number> =>
    Dataset.range(count)
      .map(double)
      .filter((x) => x >= limit, { name: 'say "when"' });
  return Dataset.zip({ a: from(40, 30), b: from(0, 10) });
}

test('the exporters keep twin branches of a real pipeline apart', async (t) => {
  const iterator = twins().iterator({ threads: 1 });
  const collector = new Collector();
  t.teardown(observeStats(collector.meter, iterator));
  const zipped = async (): Promise<unknown> =>
    pointsOf((await collector.metrics())['millrace.node.elements']).at(-1)![1];
  t.is(await zipped(), 0);
  while (!(await iterator.next()).done);
  t.is(await zipped(), 10);

  t.like(flattenStats(iterator.stats()), {
    'Iterator::zip::elements': 10,
    'Iterator::zip::filter::droppedElements': 20,
    'Iterator::zip::filter#2::droppedElements': 0,
    'Iterator::zip::filter::map::executionTime': { count: 30 },
    'Iterator::zip::filter::map#2::executionTime': { count: 10 },
  });
  t.deepEqual(toPrometheus(iterator.stats()).match(/^millrace_node_dropped.*/gm), [
    'millrace_node_dropped_elements_total{node="say \\"when\\"",node_id="2",op="filter"} 20',
    'millrace_node_dropped_elements_total{node="say \\"when\\"",node_id="5",op="filter"} 0',
  ]);
  t.deepEqual(pointsOf((await collector.metrics())['millrace.node.dropped_elements']), [
    [{ node: 'say "when"', node_id: '2', op: 'filter' }, 20],
    [{ node: 'say "when"', node_id: '5', op: 'filter' }, 0],
  ]);
});
