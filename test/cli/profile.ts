import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import type { Measured } from '../../src/cli/profile/measure.ts';
import { periodsOf } from '../../src/cli/profile/series.ts';
import { spellTrace } from '../../src/cli/profile/trace.ts';
import { Dataset, inline } from '../../src/index.ts';
import type { Stats } from '../../src/stats/index.ts';
import {
  AWKWARD_NAME,
  hasControls,
  json,
  millrace,
  never,
  pausingAfter,
  pipeline,
} from './harness.ts';

interface TraceEvent {
  readonly ph: string;
  readonly name: string;
  readonly tid?: number;
  readonly ts?: number;
  readonly dur?: number;
  readonly args?: { readonly name?: string };
}

const eventsIn = (text: string): TraceEvent[] =>
  (JSON.parse(text) as { traceEvents: TraceEvent[] }).traceEvents;

const waiting = (name: string) =>
  pipeline(() =>
    Dataset.range(20)
      .filter((x) => x % 4 > 0)
      .map((x) => sleep(10, x), { name })
      .batch(5),
  );

// These go by measured time, so no other test may take the thread from them.
test.serial('profile has a row for each node, the bottleneck and advice', async (t) => {
  const { code, stdout } = await millrace(['profile', ...waiting('fetch')]);
  t.is(code, 0);
  t.regex(stdout, /^3 elements in /);
  t.regex(stdout, /\n {3}filter #2 +calling thread +15 .* 5\n> {2}fetch +calling thread +15 /);
  t.regex(stdout, /\nBottleneck: fetch\n- .*concurrency/s);
  t.false(hasControls((await millrace(['profile', ...waiting(AWKWARD_NAME)])).stdout));
});

test.serial('under a slow --step no node is to blame', async (t) => {
  const args = ['profile', ...pipeline(() => Dataset.counter()), '--step', '30ms', '--take', '4'];
  t.like((await json(args)).data, { stoppedBy: 'take', elements: 4, bottleneck: null });
});

test('profile ends with its time, also if the pipeline is endless or stuck', async (t) => {
  const endless = await json(['profile', ...pipeline(() => Dataset.counter()), '-d', '20ms']);
  t.like(endless, { code: 0, data: { stoppedBy: 'duration' } });
  const stuck = pipeline(() => Dataset.counter().map(never));
  const { stdout } = await millrace(['profile', ...stuck, '-d', '20ms', '--html', 'stuck.html']);
  t.regex(stdout, /No element came in this time/);
  t.notRegex(stdout + readFileSync('stuck.html', 'utf8'), /NaN|Infinity|undefined/);
});

test('an interrupted profile still reports', async (t) => {
  const job = pipeline(({ interrupt }) => pausingAfter(3, 9, () => (interrupt(), never())));
  t.like(await json(['profile', ...job]), {
    code: 130,
    data: { stoppedBy: 'signal', elements: 3, nodes: [{ op: 'range', elements: 3 }] },
  });
});

test.serial('the trace has a named track for each thread, on which slices nest', async (t) => {
  const pause = inline(
    (x: number) => new Promise((resolve) => setTimeout(resolve, 1 + (x % 3), x)),
  );
  const job = pipeline(() => Dataset.range(60).map(pause, { name: AWKWARD_NAME }).batch(4));
  await millrace(['profile', ...job, '--threads', '1', '--trace', 'new/trace.json']);
  const events = eventsIn(readFileSync('new/trace.json', 'utf8'));
  const tracks = events.filter(({ name }) => name === 'thread_name');
  t.regex(tracks.map(({ args }) => args!.name).join(), /^calling thread,pool thread \d+$/);
  for (const track of tracks) {
    const slices = events.filter(({ ph, tid }) => ph === 'X' && tid === track.tid);
    const ends = slices.map(({ ts, dur }) => [ts!, ts! + dur!]);
    t.false(ends.some(([a, b]) => ends.some(([c, d]) => a < c && c < b && b < d)));
    t.true(slices.some(({ name }) => name === AWKWARD_NAME));
  }
  t.true(events.some(({ ph, name }) => ph === 'C' && name === 'throughput'));
});

/** 100 elements a second for four seconds and 300 for four more, with one of two threads busy. */
const STEADY = {
  elements: 1600,
  startMs: 1000,
  stats: { elapsedMs: 8000, threads: { allowed: 2 } } as Stats,
  samples: Array.from({ length: 9 }, (_, second) => ({
    atMs: 1000 * second,
    elements: 100 * second + 200 * Math.max(0, second - 4),
    busyMs: 1000 * second,
    heldBytes: 5,
    fills: [undefined, 0.5],
  })),
} as unknown as Measured;

test('the series over time are the differences between samples', (t) => {
  const periods = periodsOf(STEADY);
  t.deepEqual(
    periods.map(({ rate }) => rate),
    [100, 100, 100, 100, 300, 300, 300, 300],
  );
  t.like(periods[7], { fromMs: 7000, busyThreads: 1, heldBytes: 5, fills: [undefined, 0.5] });
});

test('a span that overlaps another without nesting goes beside its thread', (t) => {
  const spans = [
    { thread: 4, nodes: ['late'], startMs: 1002, durationMs: 5 },
    { thread: 4, nodes: ['inner'], startMs: 1000, durationMs: 1 },
    { thread: 4, nodes: ['a', 'b'], startMs: 1000, durationMs: 3 },
  ];
  const events = eventsIn([...spellTrace('p', spans, STEADY)].join(''));
  t.deepEqual(
    events
      .filter(({ ph }) => 'Xbe'.includes(ph))
      .map(({ ph, name, ts, dur }) => [ph, name, ts, dur]),
    [
      ['X', 'a > b', 0, 3000],
      ['X', 'inner', 0, 1000],
      ['b', 'late (pool thread 4)', 2000, undefined],
      ['e', 'late (pool thread 4)', 7000, undefined],
    ],
  );
});
