import { parseArgs } from 'node:util';
import { median } from '../../benchmarks/harness/statistics.ts';
import { descriptorCount, rss, threadCount } from '../../benchmarks/harness/usage.ts';
import { Dataset } from '../../src/index.ts';
import { Chance } from './chance.ts';
import { events } from './interruptions.ts';
import { toRecord } from './kernels.ts';
import { pipeline, reading, tensors, writing, type Trial } from './trials.ts';

const { values } = parseArgs({
  options: {
    minutes: { type: 'string', default: '10' },
    seed: { type: 'string', default: String(Date.now() % 1e6) },
  },
});

const MIX: readonly Trial[] = [
  ...Array<Trial>(12).fill(pipeline),
  ...Array<Trial>(5).fill(reading),
  tensors,
  tensors,
  writing,
];
const LANES = 3;
const ROUNDS = 40;
const STUCK_MS = 120_000;
/** The allocator and the collector move RSS by about this much with no leak. */
const RSS_TOLERANCE = 1.15;

const roundMs = (Number(values.minutes) * 60_000) / ROUNDS;
let seed = Number(values.seed);
let trials = 0;

function fail(message: string, cause?: unknown): never {
  console.error(message, cause ?? '');
  process.exit(1);
}

async function runLane(until: number): Promise<void> {
  while (performance.now() < until) {
    const chance = new Chance(seed);
    const trial = chance.oneOf(MIX);
    const name = `The ${trial.name} trial of --seed ${seed++}`;
    const watchdog = setTimeout(() => fail(`${name} is stuck.`), STUCK_MS);
    await trial(chance).catch((error: unknown) => fail(`${name} failed.`, error));
    clearTimeout(watchdog);
    trials++;
  }
}

const samples: Record<'rss' | 'threads' | 'descriptors', number>[] = [];
for (let round = 1; round <= ROUNDS; round++) {
  const until = performance.now() + roundMs;
  await Promise.all(Array.from({ length: LANES }, () => runLane(until)));
  // A thread that was just ended has its successor once every thread has answered.
  await Dataset.range(100).map(toRecord).toArray();
  samples.push({ rss: Math.round(rss()), threads: threadCount(), descriptors: descriptorCount() });
  console.error(`round ${round} of ${ROUNDS}`, samples.at(-1));
}

const quarter = (number: number, key: keyof (typeof samples)[0]) =>
  median(
    samples.slice(((number - 1) * ROUNDS) / 4, (number * ROUNDS) / 4).map((each) => each[key]),
  );

console.log('Nothing was lost or repeated.', { trials, ...events });
for (const key of ['rss', 'threads', 'descriptors'] as const) {
  const [early, late] = [quarter(2, key), quarter(4, key)];
  console.log(`${key}: ${early} in the second quarter, and ${late} in the last`);
  if (late > early * (key === 'rss' ? RSS_TOLERANCE : 1)) fail(`The ${key} grew.`);
}
