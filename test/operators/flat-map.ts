import { Dataset } from '../../src/index.ts';
import { copies, double, failingAtTwo, TWO_FAILS, upTo } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('flatMap', {
  'flattens arrays by one level': {
    build: () => live([1, 2]).flatMap((x) => [[x], [x, x]], { name: 'lists' }),
    named: 'lists',
    yields: [[1], [1, 1], [2], [2, 2]],
  },
  'flattens arrays from a kernel': {
    build: () => Dataset.range(3).flatMap(copies),
    yields: [1, 2, 2],
  },
  'flattens datasets from a kernel': {
    build: () => Dataset.range(4).flatMap(upTo),
    yields: [0, 0, 1, 0, 1, 2],
  },
  'awaits live datasets': {
    build: () => Dataset.range(2).flatMap(async (x) => live([x, x + 10])),
    yields: [0, 10, 1, 11],
  },
  'runs kernels in an inner dataset': {
    build: () => Dataset.of(3).flatMap((x) => Dataset.range(x).map(double)),
    yields: [0, 2, 4],
  },
  'takes empty input': { build: () => Dataset.range(0).flatMap(upTo), yields: [] },
  'passes on an outer failure': {
    build: () => failingAtTwo(4).flatMap(copies),
    yields: [1],
    fails: TWO_FAILS,
    thenYields: [3, 3, 3],
  },
  'passes on an inner failure': {
    build: () => Dataset.from([4, 1]).flatMap(failingAtTwo),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3, 0],
  },
  'fails a result that is no list': {
    build: () => Dataset.range(2).flatMap((x) => (x === 0 ? ('text' as never) : [x])),
    yields: [],
    fails: { message: /element 0: .*'text'/ },
    thenYields: [1],
  },
});
