import { parseArgs } from 'node:util';
import { descriptorCount, rss, threadCount } from '../../benchmarks/harness/usage.ts';
import { Dataset } from '../../src/index.ts';
import { Chance } from './chance.ts';
import { trendsOf, type Sample } from './growth.ts';
import { countTraps, events } from './interruptions.ts';
import { toRecord } from './kernels.ts';
import { pipeline, reading, readingText, tensors, writing, type Trial } from './trials.ts';

const { values } = parseArgs({
  options: {
    minutes: { type: 'string', default: '10' },
    seed: { type: 'string', default: String(Date.now() % 1e6) },
  },
});

const MIX: readonly Trial[] = [
  ...Array<Trial>(12).fill(pipeline),
  ...Array<Trial>(4).fill(reading),
  readingText,
  readingText,
  tensors,
  tensors,
  writing,
];
const LANES = 3;
const ROUNDS = 40;
const STUCK_MS = 120_000;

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

if (!(roundMs > 0) || !Number.isSafeInteger(seed)) fail('--minutes and --seed take numbers.');

const samples: Sample[] = [];
for (let round = 1; round <= ROUNDS; round++) {
  const until = performance.now() + roundMs;
  await Promise.all(Array.from({ length: LANES }, () => runLane(until)));
  countTraps();
  // A thread that was just ended has its successor once every thread has answered.
  await Dataset.range(100).map(toRecord).toArray();
  samples.push({ rss: Math.round(rss()), threads: threadCount(), descriptors: descriptorCount() });
  console.error(`round ${round} of ${ROUNDS}`, samples.at(-1));
}

console.log('Nothing was lost or repeated.', { trials, ...events });
const trends = trendsOf(samples);
for (const { name, early, late } of trends) {
  console.log(`${name}: ${early} in the second quarter, and ${late} in the last`);
}
const growing = trends.filter(({ isFlat }) => !isFlat).map(({ name }) => name);
if (growing.length > 0) fail(`These grew, or cannot be measured here: ${growing.join(', ')}.`);
const missed = Object.entries(events)
  .filter(([, count]) => count === 0)
  .map(([name]) => name);
if (missed.length > 0) fail(`The run was too short to have any ${missed.join(', ')}.`);
