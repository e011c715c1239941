import type { Job as DelaysJob } from '../contenders/delays.ts';
import { findPart } from '../data/parts.ts';
import { findPhotos } from '../data/photos.ts';
import { roundsPerMicrosecond } from '../harness/calibrate.ts';
import type { Report } from '../harness/job.ts';
import { runNode } from '../harness/process.ts';
import { checked } from '../harness/rounds.ts';
import type { Settings } from '../harness/settings.ts';
import { CHECK_COUNT, referenceSummary, TOLERANCES } from './photo-reference.ts';
import { TINY_BATCHED } from './tiny.ts';

/** Runs millrace's contender of a workload in an environment, and checks its output. */
export type Subject = (environment?: Readonly<Record<string, string>>) => Promise<Report>;

type Finder = (settings: Settings, scratch: string) => Promise<Subject> | Subject;

const onFiles =
  (program: 'records' | 'text' | 'csv', variant: string): Finder =>
  async (settings) => {
    const { files, expected } = await findPart(program, settings);
    const job = { seconds: settings.seconds, files, variant };
    return async (environment) => checked(await runNode(program, job, environment), expected);
  };

const onDelays =
  (job: DelaysJob): Subject =>
  async (environment) =>
    checked(await runNode('delays', job, environment), { wrongResults: 0 });

export const SUBJECTS = {
  async A(settings, scratch) {
    const { photos, paths } = await findPhotos(settings, scratch);
    const sample = paths.slice(0, CHECK_COUNT);
    const expected = await referenceSummary(sample, true);
    const job = {
      ...photos,
      variant: 'plain',
      seconds: settings.seconds,
      checkCount: sample.length,
    };
    return async (environment) =>
      checked(await runNode('photos-millrace', job, environment), expected, TOLERANCES);
  },
  B: onFiles('records', 'interleaved'),
  C: onFiles('text', 'tokenize'),
  D: onFiles('csv', 'sequential'),
  E1({ seconds }) {
    const { sum, ...job } = { ...TINY_BATCHED, variant: 'millrace', seconds };
    return async (environment) => checked(await runNode('tiny', job, environment), { sum });
  },
  'Cheap and costly'({ seconds }) {
    const speed = roundsPerMicrosecond();
    return onDelays({
      seconds,
      cheapRounds: Math.round(10 * speed),
      costlyRounds: Math.round(1000 * speed),
    });
  },
  'Waiting 20 ms': ({ seconds }) => onDelays({ seconds, waitMs: 20 }),
} satisfies Record<string, Finder>;
