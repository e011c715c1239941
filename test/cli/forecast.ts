import { mkdirSync, writeFileSync } from 'node:fs';
import test from 'ava';
import type { PassOptions } from '../../src/cli/flags.ts';
import { Forecast, type Total } from '../../src/cli/run/forecast.ts';
import { Dataset, readLines } from '../../src/index.ts';
import './harness.ts';

mkdirSync('texts');
for (let file = 1; file <= 6; file++)
  writeFileSync(`texts/${file}.txt`, 'line\n'.repeat(10 * file));

/** The forecast once a run has given `count` elements. */
async function forecastOf(
  dataset: Dataset<unknown>,
  count: number,
  options: PassOptions = {},
): Promise<Total | undefined> {
  using forecast = new Forecast(dataset, options, undefined);
  await using iterator = dataset.iterator(options);
  while (iterator.position < count) await iterator.next();
  await forecast.survey(0);
  return forecast.total(iterator.stats());
}

test('a forecast counts files and records, and calls no function for it', async (t) => {
  const refuse = (): never => t.fail('A function was called.');
  const files = Dataset.listFiles('texts/*').map(refuse).batch(4);
  t.deepEqual(await forecastOf(files, 0), { count: 2, isExact: true });
  const records = readLines('texts/*').shuffle(5).map(refuse).repeat(2);
  t.deepEqual(await forecastOf(records, 0), { count: 420, isExact: true });
  t.is(await forecastOf(Dataset.fromGenerator(refuse), 0), undefined);
  t.is(await forecastOf(Dataset.listFiles('texts/*').filter(refuse), 0), undefined);
});

test('a forecast goes by what filters and the like have yielded so far', async (t) => {
  const quarter = Dataset.range(1e7).filter((x) => x % 4 === 0);
  const tripled = Dataset.range(1e7).flatMap((x) => [x, x, x]);
  for (const [dataset, expected] of [
    [quarter.batch(10), 250_000],
    [tripled, 3e7],
  ] as const) {
    const { count, isExact } = (await forecastOf(dataset, expected / 500))!;
    t.true(!isExact && Math.abs(count / expected - 1) < 0.15, `${count} for ${expected}`);
  }
});

test("a forecast is of one host's part, and there is none without an end or an input", async (t) => {
  const shard = { index: 0, count: 4 };
  t.deepEqual(await forecastOf(Dataset.range(100), 0, { shard }), { count: 25, isExact: false });
  t.is(await forecastOf(Dataset.counter(), 0), undefined);
  t.is(await forecastOf(readLines('texts/*').repeat(), 0), undefined);
  t.is(await forecastOf(readLines('absent/*'), 0), undefined);
});
