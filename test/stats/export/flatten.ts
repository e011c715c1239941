import test from 'ava';
import { flattenStats } from '../../../src/stats/index.ts';
import { SAMPLE, TIMES } from './sample.ts';

test('flattenStats keeps each metric of nodes that share a prefix, and nothing else', (t) => {
  const flat = flattenStats(SAMPLE);
  t.like(flat, {
    'Iterator::zip::elements': 3,
    'Iterator::zip::map::elements': 3,
    'Iterator::zip::map#2::elements': 4,
    'Iterator::zip::map#2::droppedElements': 0,
    'Iterator::zip::map#2::executionTime': TIMES,
  });
  t.is(Object.keys(flat).length, 5 + 17 + 5);
  t.throws(() => flattenStats({} as never), { code: 'ERR_INVALID_ARGUMENT' });
});
