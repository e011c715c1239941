import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { setImmediate as turn } from 'node:timers/promises';
import test from 'ava';
import { progressLine } from '../../src/cli/run/progress-line.ts';
import { CheckpointStore, Dataset } from '../../src/index.ts';
import { json, millrace, never, pausingAfter, pipeline } from './harness.ts';

const upTo = (stop: number): number[] => Array.from({ length: stop }, (_, i) => i);

/** The numbers below `plan.length`. Its first run is interrupted after `plan.stopAt` of them. */
function stoppable(plan: { length: number; readonly stopAt: number }, seen: number[] = []) {
  let runs = 0;
  return pipeline(({ interrupt }) => {
    const pause = runs++ === 0 ? () => (interrupt(), never()) : () => undefined;
    return pausingAfter(plan.stopAt, plan.length, pause).map((x) => seen.push(x) && x);
  });
}

test('run goes on after an interruption, and leaves nothing behind at the end', async (t) => {
  const seen: number[] = [];
  const job = stoppable({ length: 10, stopAt: 4 }, seen);
  const first = await json<{ checkpoint: string }>(['run', ...job]);
  t.like(first, { code: 130, data: { status: 'interrupted', elements: 4 } });
  t.true(existsSync(first.data.checkpoint));

  const second = await millrace(['run', ...job]);
  t.like(second, { code: 0, stderr: 'Resuming after 4 elements.\n' });
  t.regex(second.stdout, /^Drained 10 elements, the last 6 in .*\/s\)\.\n$/);
  t.deepEqual(seen, upTo(10));
  t.false(existsSync(first.data.checkpoint));
  t.like((await json(['run', ...job])).data, { status: 'finished', resumedAt: 0, elements: 10 });
});

test('other arguments, seeds and shards are other jobs, and other threads are not', async (t) => {
  const job = stoppable({ length: 10, stopAt: 4 });
  await millrace(['run', ...job]);
  for (const other of [['x'], ['--seed', '1'], ['--shard', '0/2'], ['--take', '9']]) {
    t.like((await json(['run', ...job, ...other])).data, { resumedAt: 0 }, other.join(' '));
  }
  t.like((await json(['run', ...job, '--threads', '0'])).data, { resumedAt: 4 });
});

test('a changed pipeline is refused until --restart', async (t) => {
  const plan = { length: 10, stopAt: 4 };
  const job = stoppable(plan);
  await millrace(['run', ...job]);
  plan.length = 11;
  const refused = await json(['run', ...job]);
  t.like(refused, { code: 1, data: { error: { code: 'ERR_CHECKPOINT_MISMATCH' } } });
  t.regex(refused.stderr, /another pipeline.*\nAdd --restart to give up the place in \.millrace/);
  t.like((await json(['run', ...job, '--restart'])).data, { resumedAt: 0, elements: 11 });
});

test('a folder given with --checkpoint remembers that the job is done', async (t) => {
  const seen: number[] = [];
  const job = pipeline(() => Dataset.range(3).map((x) => seen.push(x)));
  const args = ['run', ...job, '--checkpoint', 'kept'];
  t.like((await json(args)).data, { status: 'finished', checkpoint: 'kept' });
  t.like(await json(args), { code: 0, data: { status: 'already finished', elements: 3 } });
  t.deepEqual(seen, upTo(3));
  t.regex((await millrace([...args, '--epoch', '1'])).stderr, /is of epoch 0, and not 1/);
  t.like((await json([...args, '--restart'])).data, { status: 'finished', resumedAt: 0 });
});

test('after a failure, run goes on at the element that failed', async (t) => {
  let bad = 3;
  const job = pipeline(() =>
    Dataset.range(6).map((x) => {
      if (x === bad) throw new Error('bad');
    }),
  );
  t.is((await millrace(['run', ...job])).code, 1);
  bad = -1;
  t.like((await json(['run', ...job])).data, { resumedAt: 3, elements: 6 });
});

test('run saves as it goes, and has its place to itself', async (t) => {
  const store = new CheckpointStore('endless');
  const flags = ['--checkpoint', 'endless', '--save-every', '1ms'];
  const job = pipeline(({ interrupt }) =>
    pausingAfter(2, 3, async () => {
      while ((await store.get(2).catch(() => undefined)) === undefined) await turn();
      const rival = await millrace(['run', ...pipeline(() => Dataset.counter()), ...flags]);
      t.regex(rival.stderr, /one writer at a time/);
      interrupt();
      return never();
    }),
  );
  t.like(await json(['run', ...job, ...flags]), { code: 130, data: { elements: 2 } });
  t.plan(2);
});

test('a place that cannot be kept is an error, and --no-checkpoint does without', async (t) => {
  const unstorable = pipeline(({ interrupt }) =>
    pausingAfter(2, 3, () => (interrupt(), never())).scan(new URL('file:///'), (state, x) => [
      state,
      x,
    ]),
  );
  const refused = await millrace(['run', ...unstorable]);
  t.is(refused.code, 1);
  t.regex(refused.stderr, /cannot store what scan holds.*\n.*--no-checkpoint/);
  const without = await millrace(['run', ...unstorable, '--no-checkpoint']);
  t.like(without, { code: 130, stdout: 'Stopped after 2 elements.\n' });
  writeFileSync('a-file', '');
  t.regex((await millrace(['run', ...unstorable, '--checkpoint', 'a-file'])).stderr, /elsewhere/);
});

test('run --output writes each element once, however it is interrupted', async (t) => {
  const job = stoppable({ length: 50, stopAt: 31 });
  const args = ['run', ...job, '-o', 'shards', '--format', 'jsonl', '--shard-size', '10'];
  t.like(await json(args), { code: 130, data: { status: 'interrupted', elements: 31 } });
  const { data } = await json<{ resumedAt: number }>(args);
  t.like(data, { status: 'finished', elements: 50, shards: 5, rejects: 0 });
  t.true([20, 30].includes(data.resumedAt));
  t.deepEqual(await Dataset.load('shards').toArray(), upTo(50));
  t.true(readdirSync('shards').includes('part-00004.jsonl'));
  t.regex((await millrace(args)).stdout, /^Nothing to do: shards shows 50 elements done/);
});

test('an endless pipeline is written only with --take', async (t) => {
  const args = ['run', ...pipeline(() => Dataset.counter()), '-o', 'some'];
  t.regex((await millrace(args)).stderr, /has no end/);
  t.regex(
    (await millrace([...args, '--take', '7'])).stdout,
    /^Wrote 7 elements to some as 1 shard/,
  );
});

test('run tells of the failures that were dropped', async (t) => {
  const job = pipeline(() =>
    Dataset.from(['1', 'x', 'y'])
      .map((text) => BigInt(text))
      .ignoreErrors(),
  );
  t.regex(
    (await millrace(['run', ...job])).stdout,
    /^Drained 1 element .*\nDropped 2 failures\.\n$/,
  );
  t.regex((await millrace(['run', ...job, '-o', 'lossy'])).stdout, /\nDropped 2 failures: see rej/);
});

test('a terminal gets a bar on stderr, which other output first erases', async (t) => {
  let onBar: () => void;
  const barIsShown = new Promise<void>((resolve) => (onBar = resolve));
  const job = pipeline(({ stdout }) =>
    pausingAfter(2, 4, () => barIsShown.then(() => stdout.write('hello\n'))),
  );
  // The bar's own timer would not keep this process alive.
  const alive = setInterval(() => undefined, 1000);
  const { stdout, stderr } = await millrace(['run', ...job], {
    tty: { columns: 21, hasColors: false },
    onStderr: (text) => text.includes('50%') && onBar(),
  });
  clearInterval(alive);
  t.true(stderr.includes('\r\u001B[K█████░░░░░░ 50%  2/4\r\u001B[K'), JSON.stringify(stderr));
  t.regex(stdout, /^hello\nDrained 4/);
});

test('the progress line has the rate and the time left, and fits', (t) => {
  const standing = { position: 2500, rate: 100, elapsedMs: 25_000 };
  const line = (count: number | undefined, isExact: boolean, width?: number): string =>
    progressLine({ ...standing, total: count === undefined ? count : { count, isExact } }, width);
  t.is(line(10_000, true), '25%  2,500/10,000  100/s  1 min 15 s left');
  t.is(line(5000, false, 50), '██████░░░░░░░ 50%  2,500/~5,000  100/s  ~25 s left');
  t.is(line(10_000, true, 10), '25%  2,500');
  for (const count of [undefined, 2000]) t.is(line(count, false), '2,500 elements  100/s  25 s');
});
