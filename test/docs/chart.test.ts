import { readFileSync } from 'node:fs';
import test from 'ava';
import { readComparisons } from '../../benchmarks/chart/comparisons.ts';
import { drawChart } from '../../benchmarks/chart/draw.ts';

const read = (path: string): string => readFileSync(path, 'utf8').replaceAll('\r\n', '\n');

test("the README's chart shows the tables of the performance page", (t) => {
  const chart = drawChart(readComparisons(read('docs/performance.md')));
  t.is(read('docs/comparison.svg'), chart, 'Run npm run chart.');
});

test('a chart has the bold rows, and the best row of each peer', (t) => {
  const table = `
| Contender | Rows/s | CPU |
| --- | --- | --- |
| millrace, an option | 9M | 1 |
| tf.data \`plain\`, AUTOTUNE | 250,000 | 1 |
| **millrace, \`fast\`** | 1.5M (1M to 2M) | 1 |
| tf.data \`tuned\` | 500,000 (1 to 2) | 1 |
| a loop, by hand | 2M | 1 |
`;
  const page = ['A', 'B', 'C', 'D', 'E1'].map((name) => `### ${name}: rows\n${table}`).join('\n');
  t.deepEqual(readComparisons(page)[4], {
    title: 'rows',
    unit: 'Rows/s',
    bars: [
      { name: 'millrace, fast', rate: 1_500_000, ratio: 3, isOurs: true },
      { name: 'a loop', rate: 2_000_000, ratio: 4, isOurs: false },
      { name: 'tf.data', rate: 500_000, ratio: 1, isOurs: false },
    ],
  });
  t.throws(() => readComparisons(page.replace('### D', '### X')), { message: /D has no table/ });
});
