import test from 'ava';
import { adviceFor, type Situation, type Suspect } from '../../src/stats/advice.ts';

const SUSPECT = {
  kind: 'kernel',
  waits: false,
  computes: true,
  isLocal: false,
  isLimited: false,
  downstream: [],
};
const SITUATION = {
  threads: 8,
  cores: 8,
  poolIsFull: false,
  isBudgetFull: false,
  epoch: 0,
  takeTurns: false,
  runnerUp: undefined,
};
const WAITS = { waits: true, computes: false };

const CASES: [string, Partial<Suspect>, Partial<Situation>, RegExp[]][] = [
  [
    'a closure that waits',
    { ...WAITS, kind: 'closure', isLimited: true, isLocal: true },
    {},
    [/concurrency of 4/],
  ],
  [
    'one that takes turns with its consumer',
    { ...WAITS, kind: 'closure', isLimited: true },
    { takeTurns: true },
    [/concurrency/, /prefetch\(\)/],
  ],
  ['a kernel that waits', WAITS, {}, [/What it waits for is the limit/]],
  [
    'one compressed file at a time',
    { kind: 'reader', cycleLength: 1 },
    {},
    [/Add files to the cycle/],
  ],
  [
    'a reader that fills the pool',
    { kind: 'reader', cycleLength: 1 },
    { poolIsFull: true },
    [/every core/],
  ],
  ['too few threads', {}, { threads: 2, poolIsFull: true }, [/2 pool threads on 8 cores/]],
  ['a small budget', {}, { isBudgetFull: true }, [/memoryBudget/]],
  ['a kernel too cheap to send', { isLocal: true }, {}, [/Give it batches/]],
  ['a second epoch', {}, { epoch: 1, poolIsFull: true }, [/cache\(\)/, /every core/]],
  [
    'a close race',
    {},
    { runnerUp: { name: 'other', delayMs: 9 } as never },
    [/cheaper/, /^other is close/],
  ],
  [
    'a kernel that is starting',
    { node: { name: 'step', runsOn: 'calling thread' } as never },
    {},
    [/^No task/],
  ],
  ['nothing in particular', {}, {}, [/Make step cheaper/]],
];

for (const [title, suspect, situation, expected] of CASES) {
  test(`advice for ${title}`, (t) => {
    const node = { name: 'step', op: 'map', concurrency: 4, delayMs: 10 };
    const advice = adviceFor({ ...SUSPECT, node, ...suspect } as Suspect, {
      ...SITUATION,
      ...situation,
    });
    t.is(advice.length, expected.length, advice.join('\n'));
    expected.forEach((pattern, i) => t.regex(advice[i], pattern));
  });
}
