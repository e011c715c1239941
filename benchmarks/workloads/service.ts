import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Dataset } from 'millrace';
import { distribute } from 'millrace/service';
import { sumOf } from '../contenders/file-job.ts';
import { payload, wait } from '../contenders/service-kernels.ts';
import { spin } from '../contenders/spin-kernel.ts';
import { roundsPerMicrosecond } from '../harness/calibrate.ts';
import { withFleet, type Fleet } from '../harness/fleet.ts';
import type { Report } from '../harness/job.ts';
import { checked, runRounds, type Contender, type Result } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const KERNEL_MS = 5;
const WAIT_MS = 20;
const MIB = 1024 * 1024;

/** Times a whole pass, with its start and its end, after a short one that warms up threads and code. */
async function timePass(
  build: (length: number) => Dataset<number>,
  length: number,
): Promise<Report> {
  await build(Math.ceil(length / 4)).toArray();
  const start = performance.now();
  const results = await build(length).toArray();
  const rate = (1000 * length) / (performance.now() - start);
  return checked({ rate, elements: results.length, sum: sumOf(results) }, { elements: length });
}

/** The order is open, so the contenders' results are compared by their sums. */
function checkAgreement(results: readonly Result[]): void {
  const runs = results.flatMap((result) => result.runs);
  for (const run of runs) checked(run, { sum: runs[0].sum });
}

export const service: Workload = {
  title: 'a kernel of 5 ms, at home and through the service',
  async run(settings, scratch) {
    const threads = availableParallelism();
    const costly = spin.with(Math.round(roundsPerMicrosecond() * KERNEL_MS * 1000));
    const local = (length: number): Dataset<number> => Dataset.range(length).map(costly);
    const length = Math.ceil((settings.seconds * 1000 * threads) / KERNEL_MS);
    const remote = (workers: number): Contender => ({
      name: `millrace service, ${workers} x ${threads / workers} threads`,
      run: () =>
        withFleet(scratch, async ({ url: redis, addWorkers }) => {
          await addWorkers(workers, threads / workers);
          return timePass((count) => distribute(local(count), { redis }), length);
        }),
    });
    const home = {
      name: `millrace at home, ${threads} threads`,
      run: () => timePass(local, length),
    };
    const results = await runRounds([home, remote(1), remote(threads)], settings);
    checkAgreement(results);
    return {
      note: `A whole pass of ${length} elements. The broker and the consumer share the workers' cores.`,
      columns: { rate: 'Elements/s' },
      results,
      targets: results.slice(1).map(({ name, medians }) => ({
        name: `Rate against home: ${name}`,
        measured: medians.rate / results[0].medians.rate,
        goal: ['at least', 0.85, 'x'],
      })),
    };
  },
};

export const fleet: Workload = {
  title: 'a kernel that waits 20 ms, on 1 and 8 worker processes',
  async run(settings, scratch) {
    const waiting = (length: number): Dataset<number> =>
      Dataset.range(length).map(wait.with(WAIT_MS), { concurrency: 1 });
    // Both get the job that takes 8 workers of 2 slots the given time.
    const length = Math.ceil((settings.seconds * 1000 * 16) / WAIT_MS);
    const contender = (workers: number): Contender => ({
      name: `millrace service, ${workers} of them`,
      run: () =>
        withFleet(scratch, async ({ url: redis, addWorkers }) => {
          await addWorkers(workers, 1);
          return timePass((count) => distribute(waiting(count), { redis }), length);
        }),
    });
    const results = await runRounds([contender(1), contender(8)], settings);
    checkAgreement(results);
    return {
      note: `A whole pass of ${length} elements, with one call at a time in each split.`,
      columns: { rate: 'Elements/s' },
      results,
      targets: [
        {
          name: 'Rate of 8 against 1',
          measured: results[1].medians.rate / results[0].medians.rate,
          goal: ['at least', 6, 'x'],
        },
      ],
    };
  },
};

/** Reads an endless dataset for a time, after a second of warming up. */
async function measureBroker(
  { usage }: Fleet,
  dataset: Dataset<unknown>,
  bytes: number,
  seconds: number,
): Promise<Report> {
  await using iterator = dataset.iterator();
  const readFor = async (ms: number): Promise<number> => {
    let count = 0;
    for (const end = performance.now() + ms; performance.now() < end; count++)
      await iterator.next();
    return count;
  };
  await readFor(1000);
  const [before, own, start] = [await usage(), process.cpuUsage(), performance.now()];
  const count = await readFor(seconds * 1000);
  const rate = (1000 * count) / (performance.now() - start);
  const [after, { user, system }] = [await usage(), process.cpuUsage(own)];
  return {
    rate,
    throughput: (rate * bytes) / MIB,
    brokerEach: (1e6 * (after.cpuSeconds - before.cpuSeconds)) / count,
    consumerEach: (user + system) / count,
    peak: after.peakBytes / MIB,
  };
}

export const broker: Workload = {
  title: 'what elements, splits and idle workers cost the broker',
  async run(settings, scratch) {
    const { seconds } = settings;
    const stream = (
      name: string,
      bytes: number,
      build: (redis: string) => Dataset<unknown>,
      slots?: number,
    ): Contender => ({
      name: `millrace: ${name}`,
      run: () =>
        withFleet(scratch, async (servers) => {
          await servers.addWorkers(1, 0, slots);
          return measureBroker(servers, build(servers.url), bytes, seconds);
        }),
    });
    const ofSize = (name: string, bytes: number): Contender =>
      stream(`elements of ${name}`, bytes, (redis) =>
        distribute(Dataset.counter().map(payload.with(bytes)), { redis }),
      );
    const contenders = [
      ofSize('1 KiB', 1024),
      ofSize('64 KiB', 64 * 1024),
      ofSize('1 MiB', MIB),
      ofSize('19 MiB', 19 * MIB),
      stream(
        'a message for each number',
        8,
        (redis) => distribute(Dataset.counter().map(wait.with(150), { concurrency: 1 }), { redis }),
        64,
      ),
      stream('a split for each number', 8, (redis) =>
        distribute(Dataset.counter(), { redis, splitSize: 1 }),
      ),
      {
        name: 'millrace: each second of an idle worker',
        run: () => withFleet(scratch, (servers) => measureIdle(servers, seconds)),
      },
    ];
    return {
      note: 'One worker with no pool, the broker and one consumer, over loopback.',
      columns: {
        rate: 'Elements/s',
        throughput: 'MiB/s',
        brokerEach: 'Broker CPU µs each',
        consumerEach: 'Consumer CPU µs each',
        peak: 'Broker peak, MiB',
      },
      results: await runRounds(contenders, settings),
      targets: [],
    };
  },
};

async function measureIdle({ usage, addWorkers }: Fleet, seconds: number): Promise<Report> {
  const workers = 8;
  const cpuOver = async (): Promise<number> => {
    const { cpuSeconds } = await usage();
    await sleep(seconds * 1000);
    return (await usage()).cpuSeconds - cpuSeconds;
  };
  const alone = await cpuOver();
  await addWorkers(workers, 0);
  return { rate: 0, brokerEach: (1e6 * ((await cpuOver()) - alone)) / workers / seconds };
}
