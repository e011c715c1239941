import { availableParallelism } from 'node:os';
import type { Job as MillraceJob } from '../contenders/photos-millrace.ts';
import type { Job as SharpJob } from '../contenders/photos-sharp.ts';
import { findPhotos } from '../data/photos.ts';
import { byRate, Heats, tfDataVariants, torchVariants } from '../harness/heats.ts';
import type { Report } from '../harness/job.ts';
import { runNode } from '../harness/process.ts';
import { checked, runRounds, type Contender, type Result } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import type { Target } from '../harness/table.ts';
import { CHECK_COUNT, referenceSummary, TOLERANCES } from './photo-reference.ts';

function targetsOf(plain: Report, sharp: Report, tfData: readonly Result[]): Target[] {
  const [fastest] = tfData.toSorted(byRate);
  const smallest = Math.min(...tfData.map(({ medians }) => medians.peakRss));
  return [
    {
      name: 'Rate against the best tf.data',
      measured: fastest && plain.rate / fastest.medians.rate,
      goal: ['at least', 1.5, 'x'],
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
    const { seconds, peers } = settings;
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

    const heats = new Heats(settings, { ...job, workload: 'photos' }, (report) =>
      checked(report, unmanaged, TOLERANCES),
    );
    // One short run can misplace two close variants, so the peer that decides a target keeps two.
    const tfData = await heats.finalists(tfDataVariants(peers, ['usual', 'fused', 'scaled']), 2);
    const torch = await heats.finalists(
      torchVariants(peers, ['usual', 'pil_draft', 'torchvision']),
      1,
    );

    const threadPerCore = { UV_THREADPOOL_SIZE: String(availableParallelism()) };
    const results = await runRounds(
      [
        millrace('**millrace**', 'plain'),
        ...tfData,
        millrace('millrace, `release()`', 'release'),
        millrace("millrace, `output: 'shared'`", 'shared'),
        millrace('floor: decoding, with the images dropped', 'decoding'),
        ...torch,
        contender('sharp loop, tuned', () => sharp('tuned', threadPerCore)),
        contender('sharp loop, defaults', () => sharp('defaults'), colourManaged),
      ],
      settings,
    );
    return {
      note: found.note + heats.describe('Images/s'),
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
