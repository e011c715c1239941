import test from 'ava';
import { Dataset, MillraceError } from '../../src/index.ts';
import * as kernels from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';

const failingAt = (bad: Set<number>) => (x: number) => {
  if (bad.has(x)) throw new Error(`bad ${x}`);
  return x;
};

test("a kernel's error keeps its name, code, stack and cause, and names the node and element", async (t) => {
  for (const threads of [0, 2]) {
    const errors: MillraceError[] = [];
    await Dataset.range(1, 5)
      .map(kernels.throwCoded, { name: 'check' })
      .ignoreErrors({ onError: (e) => errors.push(e) })
      .toArray({ threads });
    t.true(errors[0] instanceof MillraceError && errors[0].cause instanceof TypeError);
    t.like(errors[0], {
      code: 'ERR_KERNEL',
      node: 'check',
      index: 1,
      cause: { name: 'TypeError', code: 'E_MINE', cause: 'deep' },
    });
    t.regex((errors[0].cause as Error).stack!, /support\/kernels/);
    t.regex(errors[0].message, /^check \(failures\.test\.js:\d+\), element 1 \(2\): bad$/);
    t.like(errors[1], { code: 'ERR_KERNEL', index: 2 });
  }
});

test('a value that cannot cross threads fails alone, with its field', async (t) => {
  for (const threads of [0, 2]) {
    const messages: string[] = [];
    const onError = ({ message }: Error) => messages.push(message);
    t.is(
      await Dataset.range(4).map(kernels.withFunction).ignoreErrors({ onError }).count({ threads }),
      3,
    );
    t.is(
      await Dataset.from([1, Symbol('x'), 3])
        .map(kernels.identity)
        .ignoreErrors({ onError })
        .count({ threads }),
      2,
    );
    t.regex(
      messages[0],
      /element 1: Cannot pass the result between threads: "tools\[0\]" is \[Function/,
    );
    t.regex(messages[1], /element 1: Cannot pass the element between threads/);
  }
});

test('a setup that fails is not dropped like an element', async (t) => {
  for (const threads of [0, 2]) {
    await t.throwsAsync(
      Dataset.range(3).map(kernels.failingSetup).ignoreErrors().toArray({ threads }),
      { code: 'ERR_KERNEL', message: /in setup: no model/ },
    );
  }
});

test('a failure comes in order and closes the iterator, whose checkpoint points before it', async (t) => {
  const bad = new Set([5]);
  const dataset = Dataset.range(8).map(failingAt(bad));
  const iterator = dataset.iterator();
  const results = await Promise.allSettled(Array.from({ length: 7 }, () => iterator.next()));
  t.deepEqual(
    results.map((result) => (result.status === 'rejected' ? 'rejected' : result.value.value)),
    [0, 1, 2, 3, 4, 'rejected', undefined],
  );
  const restore = iterator.save();
  t.deepEqual(await dataset.ignoreErrors().toArray({ restore }), [6, 7]);
  bad.clear();
  t.deepEqual(await dataset.toArray({ restore }), [5, 6, 7]);
});

test('after a bug is fixed, a restore gives the elements that had failed in a shuffle buffer', async (t) => {
  const bad = new Set([4, 6, 7, 8]);
  const dataset = Dataset.range(30)
    .map(failingAt(bad))
    .filter((x) => x !== 7)
    .shuffle(12, { seed: 5 });
  const iterator = dataset.iterator();
  const received: number[] = [];
  await t.throwsAsync(async () => {
    for await (const x of iterator) received.push(x);
  });
  bad.clear();
  received.push(...(await dataset.toArray({ restore: iterator.save() })));
  t.deepEqual(
    received.toSorted((a, b) => a - b),
    [...Array(30).keys()].filter((x) => x !== 7),
  );
});

test('a new failure in a replay stops the restore where it would move other elements', async (t) => {
  const bad = new Set<number>();
  const dataset = Dataset.range(30)
    .map(failingAt(bad))
    .filter((x) => x % 2 === 0)
    .ignoreErrors();
  const iterator = dataset.iterator();
  await readSome(iterator, 9);
  const restore = iterator.save();
  bad.add(15);
  await t.throwsAsync(dataset.toArray({ restore }), { message: /bad 15.*restore again/ });
});

test('retries repeat a call with the same draws', async (t) => {
  const draws: number[] = [];
  const flaky = async (x: number, { random }: { random: () => number }) => {
    if (draws.push(random()) % 3 !== 0) throw new Error('again');
    return x;
  };
  t.deepEqual(await Dataset.range(2).map(flaky, { retries: 2 }).toArray(), [0, 1]);
  t.deepEqual([new Set(draws.slice(0, 3)).size, new Set(draws).size], [1, 2]);
  await t.throwsAsync(Dataset.range(2).map(flaky, { retries: 1 }).toArray(), { message: /again/ });
});

test("a timeout aborts the call's own signal", async (t) => {
  let reason: unknown;
  const stuck = (_: number, { signal }: { signal: AbortSignal }) =>
    new Promise(() => signal.addEventListener('abort', () => (reason = signal.reason)));
  await t.throwsAsync(Dataset.range(1).map(stuck, { timeoutMs: 1 }).toArray(), {
    code: 'ERR_TIMEOUT',
  });
  t.like(reason, { code: 'ERR_TIMEOUT' });
});

for (const [where, extend] of Object.entries({
  last: (d: Dataset<number>) => d,
  inside: (d: Dataset<number>) => d.map((x) => x),
})) {
  const source = Dataset.range(9).map(failingAt(new Set([1, 3, 5])));

  test(`ignoreErrors ${where} passes on the failure past its limit, also across a restore`, async (t) => {
    const dataset = extend(source.ignoreErrors({ limit: 2 }));
    const iterator = dataset.iterator();
    t.deepEqual(await readSome(iterator, 3), [0, 2, 4]);
    await t.throwsAsync(dataset.toArray({ restore: iterator.save() }), {
      message: /bad 5.*limit of 2/,
    });
    await t.throwsAsync(iterator.next(), { message: /bad 5.*limit of 2/ });
  });

  test(`ignoreErrors ${where} waits for onError, and passes on what it throws`, async (t) => {
    const heard: unknown[] = [];
    const onError = async ({ index }: MillraceError) => {
      await new Promise(setImmediate);
      if (heard.push(index) === 3) throw new RangeError('enough');
    };
    await t.throwsAsync(extend(source.ignoreErrors({ onError })).toArray(), {
      instanceOf: RangeError,
    });
    t.deepEqual(heard, [1, 3, 5]);
  });
}

test('count rejects if it meets a failure that would reach the consumer', async (t) => {
  const dataset = Dataset.range(9).filter(failingAt(new Set([1])));
  await t.throwsAsync(dataset.count(), { message: /bad 1/ });
  t.is(await dataset.skip(1).count(), 7);
});

test.serial('a call in flight is not charged for the time that the consumer blocks', async (t) => {
  const fewTurns = async (x: number) => {
    for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
    return x;
  };
  const received = [];
  for await (const x of Dataset.range(3).map(fewTurns, { timeoutMs: 100 })) {
    received.push(x);
    Atomics.wait(kernels.createWords(), 0, 0, 120);
  }
  t.deepEqual(received, [0, 1, 2]);
});

test('onError is never called between next() and the save after it, however far the reading is ahead', async (t) => {
  const heard: unknown[] = [];
  const slowly = async (x: number) => {
    for (let ticks = x % 5; ticks > 0; ticks--) await Promise.resolve();
    return failingAt(new Set([x % 3 === 0 ? x : -1]))(x);
  };
  const dataset = Dataset.range(60)
    .map(slowly, { concurrency: 3 })
    .ignoreErrors({ onError: ({ index }) => heard.push(index) })
    .prefetch(1)
    .take(-1);
  for (let count = 1; count <= 40; count++) {
    heard.length = 0;
    const iterator = dataset.iterator();
    await readSome(iterator, count);
    const restore = iterator.save();
    await iterator.return();
    await dataset.toArray({ restore });
    t.deepEqual(
      heard,
      Array.from({ length: 20 }, (_, i) => i * 3),
    );
  }
});

test('quick closures, which get code of their own, fail, retry, wait and count as others do', async (t) => {
  const LENGTH = 60_000;
  const tried = new Set<number>();
  const failed: number[] = [];
  const dataset = Dataset.range(LENGTH)
    .map((x) => (x % 10_007 === 5 ? Promise.resolve(x) : x))
    .map(
      (x, { index }) => {
        if (x % 9973 === 1 && tried.size < tried.add(x).size) throw new Error('once');
        if (x % 7919 === 2) throw new Error('always');
        return x + index;
      },
      { retries: 1 },
    )
    .filter((x) => (x % 20_014 === 8 ? Promise.resolve(false) : x % 4 === 0))
    .ignoreErrors({ onError: ({ index }) => failed.push(index!) });
  const all = Array.from({ length: LENGTH }, (_, x) => x);
  const good = all.filter((x) => x % 7919 !== 2);
  const iterator = dataset.iterator();
  const found: number[] = [];
  for await (const chunk of iterator.chunks()) found.push(...chunk);
  t.is(
    found.join(),
    good
      .filter((x) => x % 2 === 0 && x % 10_007 !== 4)
      .map((x) => 2 * x)
      .join(),
  );
  t.deepEqual(
    failed,
    all.filter((x) => x % 7919 === 2),
  );
  t.deepEqual(
    iterator
      .stats()
      .nodes.slice(1, 3)
      .map(({ elements }) => elements),
    [LENGTH, good.length],
  );
});
