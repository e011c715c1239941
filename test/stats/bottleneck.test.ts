import test from 'ava';
import { Dataset, inline, type IteratorOptions } from '../../src/index.ts';
import { spans, type Span } from '../../src/stats/spans.ts';
import { readSome } from '../support/resume.ts';
import { spend, spending } from './clock.ts';

// The tests share this thread's clock, so they run one at a time.
const { serial } = test;
const SLOW_MS = 60_000;
const STEPS = ['first', 'second', 'third'];

async function statsOf(dataset: Dataset<unknown>, options: IteratorOptions = {}, consumerMs = 0) {
  const iterator = dataset.iterator({ threads: 2, ...options });
  for await (const element of iterator) spend(consumerMs, element);
  return iterator.stats();
}

const slowly = (x: number) => spend(SLOW_MS, x);

const KINDS = {
  closure: (ms: number) => (x: number) => spend(ms, x),
  'async closure': (ms: number) => async (x: number) => spend(ms, await Promise.resolve(x)),
  kernel: (ms: number) => spending.with(ms),
  inline: (ms: number) =>
    inline(
      async (x: number, { args: { clock, ms } }) => (await import(clock)).spend(ms, x) as number,
      { clock: new URL('clock.js', import.meta.url).href, ms },
    ),
};

for (const [kind, taking] of Object.entries(KINDS)) {
  for (const between of ['nothing', 'prefetch', 'shuffle'] as const) {
    const pipeline = (slow?: string) =>
      STEPS.reduce((dataset, name) => {
        const step = dataset.map(taking(name === slow ? SLOW_MS : 0) as typeof slowly, { name });
        return between === 'nothing' ? step : step[between](4);
      }, Dataset.range(20));

    serial(`the slow ${kind} of three is named, with ${between} between them`, async (t) => {
      for (const slow of STEPS) {
        const { bottleneck, nodes } = await statsOf(pipeline(slow));
        t.is(bottleneck, slow);
        const { executionTime, selfMs } = nodes.find(({ name }) => name === slow)!;
        t.true(executionTime!.p50 >= SLOW_MS * 1e6 && selfMs > 19 * SLOW_MS);
      }
      t.like(await statsOf(pipeline(), {}, SLOW_MS), { bottleneck: null, advice: [] });
    });
  }
}

serial('whichever of the pipeline and the consumer takes longer is the limit', async (t) => {
  const dataset = Dataset.range(10).map(slowly, { name: 'step' });
  const stats = await statsOf(dataset, {}, SLOW_MS * 3);
  t.is(stats.bottleneck, null);
  t.is(Math.round(stats.consumerWaitMs / SLOW_MS), 10);
  t.is(Math.round(stats.elapsedMs / SLOW_MS), 40);
  t.is((await statsOf(dataset, {}, SLOW_MS / 3)).bottleneck, 'step');
});

serial('sources, branches and steps that a rewrite moved are named', async (t) => {
  const name = 'slow';
  const generated = Dataset.fromGenerator(
    function* () {
      for (let i = 0; i < 5; i++) yield slowly(i);
    },
    { name },
  );
  const mapped = Dataset.range(9).map(slowly, { name });
  for (const dataset of [
    generated.map((x) => x).batch(2),
    Dataset.zip({ a: Dataset.range(9), b: mapped.prefetch() }),
    mapped.take(4).skip(1),
    Dataset.range(5)
      .scan(0, (state, x) => [state, slowly(x)], { name })
      .batch(2),
    Dataset.range(5).filter(slowly, { name }).repeat(2),
  ] as Dataset<unknown>[]) {
    t.is((await statsOf(dataset)).bottleneck, name);
  }
});

serial('a step that never answers is named while the consumer waits for it', async (t) => {
  let onCalled!: () => void;
  const called = new Promise<void>((resolve) => (onCalled = resolve));
  const hang = () => (onCalled(), new Promise(() => {}));
  const iterator = Dataset.range(3)
    .map((x) => x)
    .shuffle(2)
    .map(hang, { name: 'stuck' })
    .batch(2)
    .iterator();
  const pending = iterator.next();
  await called;
  await new Promise(setImmediate);
  t.is(spend(SLOW_MS, iterator).stats().bottleneck, 'stuck');
  await iterator.return();
  await pending;
});

serial('the advice fits the step', async (t) => {
  const adviceOn = async (dataset: Dataset<unknown>, options?: IteratorOptions) =>
    (await statsOf(dataset, options)).advice.join('\n');
  const few = Dataset.range(6);
  t.regex(await adviceOn(few.map(slowly)), /^map #2 is a closure.* kernel\(\)[^\n]*$/);
  t.regex(await adviceOn(few.map(slowly).repeat(2)), /add cache\(\) after it/);
  t.notRegex(await adviceOn(few.map(slowly).cache().repeat(2)), /cache\(\)/);
  t.regex(await adviceOn(few.map(spending.with(SLOW_MS), { concurrency: 1 })), /concurrency of 1/);
  t.regex(await adviceOn(few.map(spending.with(SLOW_MS)), { threads: 0 }), /Raise threads/);
  t.regex(
    await adviceOn(few.flatMap(() => few.map(slowly, { name: 'deep' }))),
    /^Most of the time of flatMap #2 goes to deep/,
  );
});

serial('spans say which thread worked for which nodes', async (t) => {
  const seen: Span[] = [];
  const listener = (span: unknown) => void seen.push(span as Span);
  spans.subscribe(listener);
  const dataset = Dataset.range(4)
    .map(spending.with(0), { name: 'there' })
    .map(slowly, { name: 'here' });
  await readSome(dataset.iterator({ threads: 2 }), Infinity);
  spans.unsubscribe(listener);
  const here = seen.filter(({ nodes }) => nodes.includes('here'));
  t.true(here.every(({ thread }) => thread === null));
  t.is(Math.round(here.reduce((ms, { durationMs }) => ms + durationMs, 0) / SLOW_MS), 4);
  t.true(seen.some(({ thread, nodes }) => thread! > 0 && nodes[0] === 'there'));
});
