import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { json } from './harness.ts';

test('the three pipelines of the tuning guide give the same batches', async (t) => {
  const reviews = Array.from({ length: 10 }, (_, author) => ({ author, text: `review ${author}` }));
  writeFileSync('reviews.jsonl', reviews.map((review) => JSON.stringify(review)).join('\n'));
  const [slow, ...tuned] = await Promise.all(
    ['slow', 'overlapped', 'fast'].map(async (name) => {
      const module = fileURLToPath(new URL(`../../examples/tuning/${name}.js`, import.meta.url));
      return (await json(['head', module, 'reviews.jsonl'])).data;
    }),
  );
  t.like(slow, {
    elements: [
      { value: { author: { data: [1, 2, 3, 4, 6, 7, 8, 9] }, signature: { shape: [8, 256] } } },
    ],
  });
  t.deepEqual(tuned, [slow, slow]);
});
