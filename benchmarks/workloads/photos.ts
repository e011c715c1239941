import { availableParallelism } from 'node:os';
import type { Job as MillraceJob } from '../contenders/photos-millrace.ts';
import type { Job as SharpJob } from '../contenders/photos-sharp.ts';
import { findPhotos } from '../data/photos.ts';
import type { Report } from '../harness/job.ts';
import { runNode } from '../harness/process.ts';
import { peersOf, type Peer } from '../harness/python.ts';
import { checked, runRounds, type Contender, type Result } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import { formatNumber, type Target } from '../harness/table.ts';
import { referenceSummary, TOLERANCES } from './photo-reference.ts';

const CHECK_COUNT = 100;

/** A way to run a Python peer. */
interface Variant {
  readonly name: string;
  readonly peer: Peer;
  readonly job: object;
}

function tfDataVariants(peer: Peer): Variant[] {
  return ['usual', 'fused', 'scaled'].flatMap((variant) =>
    [false, true].map((autotune) => ({
      name: `tf.data \`${variant}\`, ${autotune ? 'AUTOTUNE' : 'fixed parallelism'}`,
      peer,
      job: { variant, autotune },
    })),
  );
}

function torchVariants(peer: Peer): Variant[] {
  return ['usual', 'pil_draft', 'torchvision'].map((variant) => ({
    name: `PyTorch \`${variant}\``,
    peer,
    job: { variant },
  }));
}

const byRate = (first: Result, second: Result): number => second.medians.rate - first.medians.rate;

function targetsOf(plain: Report, sharp: Report, tfData: readonly Result[]): Target[] {
  const [fastest] = tfData.toSorted(byRate);
  const smallest = Math.min(...tfData.map(({ medians }) => medians.peakRss));
  return [
    {
      name: 'Rate against the best tf.data',
      measured: fastest && plain.rate / fastest.medians.rate,
      goal: ['at least', 1.1, 'x'],
    },
    {
      name: 'Rate against the default sharp loop',
      measured: plain.rate / sharp.rate,
      goal: ['at least', 4, 'x'],
    },
    {
      name: "Peak RSS against tf.data's",
      measured: fastest && plain.peakRss / smallest,
      goal: ['under', 1, 'x'],
    },
    {
      name: "Calling thread's share of the CPU time",
      measured: plain.mainPercent,
      goal: ['under', 5, '%'],
    },
  ];
}

export const photos: Workload = {
  title: 'photos to batches',
  async run(settings, scratch) {
    const { seconds, rounds, peers } = settings;
    const found = await findPhotos(settings, scratch);
    const sample = found.paths.slice(0, CHECK_COUNT);
    const job = { ...found.photos, seconds, checkCount: sample.length };
    const [unmanaged, colourManaged] = await Promise.all(
      [true, false].map((ignoreIcc) => referenceSummary(sample, ignoreIcc)),
    );
    const contender = (name: string, run: Contender['run'], expected = unmanaged): Contender => ({
      name,
      run: async () => checked(await run(), expected, TOLERANCES),
    });
    const millrace = (name: string, variant: MillraceJob['variant']): Contender =>
      contender(name, () => runNode<MillraceJob>('photos-millrace', { ...job, variant }));
    const sharp = (variant: SharpJob['variant'], environment = {}): Promise<Report> =>
      runNode<SharpJob>('photos-sharp', { ...job, variant }, environment);
    const python = ({ name, peer, job: own }: Variant, length = seconds): Contender =>
      contender(name, () => peer.run({ ...job, ...own, workload: 'photos', seconds: length }));

    const heats: Result[] = [];
    async function finalists(variants: readonly Variant[], count: number): Promise<Contender[]> {
      const entrants = variants.map((variant) => python(variant, (2 * seconds) / 3));
      const ranking = (await runRounds(entrants, 1)).toSorted(byRate);
      heats.push(...ranking);
      return variants
        .filter(({ name }) => ranking.findIndex((result) => result.name === name) < count)
        .map((variant) => python(variant));
    }
    // One short run can misplace two close variants, so the peer that decides a target keeps two.
    const tfData = await finalists(peersOf(peers, 'tf.data').flatMap(tfDataVariants), 2);
    const torch = await finalists(peersOf(peers, 'PyTorch').flatMap(torchVariants), 1);

    const threadPerCore = { UV_THREADPOOL_SIZE: String(availableParallelism()) };
    const results = await runRounds(
      [
        millrace('**millrace**', 'plain'),
        ...tfData,
        millrace('millrace, `release()`', 'release'),
        millrace("millrace, `output: 'shared'`", 'shared'),
        ...torch,
        contender('sharp loop, tuned', () => sharp('tuned', threadPerCore)),
        contender('sharp loop, defaults', () => sharp('defaults'), colourManaged),
      ],
      rounds,
    );
    const heatRates = heats.map(({ name, medians }) => `${name} ${formatNumber(medians.rate)}`);
    return {
      note:
        found.note + (heats.length > 0 ? ` Images/s in the heats: ${heatRates.join('; ')}.` : ''),
      columns: {
        rate: 'Images/s',
        cpuEach: 'CPU µs each',
        mainPercent: 'Calling thread, %',
        firstMs: 'First batch, ms',
        peakRss: 'Peak RSS, MiB',
      },
      results: results.toSorted(byRate),
      targets: targetsOf(
        results[0].medians,
        results.at(-1)!.medians,
        results.slice(1, 1 + tfData.length),
      ),
    };
  },
};
