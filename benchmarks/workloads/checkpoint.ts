import { join } from 'node:path';
import type { Job } from '../contenders/checkpoint.ts';
import { findPhotos } from '../data/photos.ts';
import type { Report } from '../harness/job.ts';
import { runNode } from '../harness/process.ts';
import { peersOf, type Peer } from '../harness/python.ts';
import { checked, runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

async function saveAndRestore(folder: string, file: string): Promise<Report> {
  const saved = await runNode<Job>('checkpoint', { action: 'save', folder, file });
  const restored = await runNode<Job>('checkpoint', { action: 'restore', folder, file });
  return { ...saved, ...checked(restored, { tail: saved.tail }) };
}

export const checkpoint: Workload = {
  title: 'a checkpoint with 1,000 decoded photos in a shuffle buffer',
  async run(settings, scratch) {
    const { photos, note } = await findPhotos(settings, scratch);
    const python = (name: string, peer: Peer, job: object = {}): Contender => ({
      name,
      runsOnce: true,
      run: async () =>
        checked(await peer.run({ ...photos, ...job, workload: 'checkpoint', scratch }), {
          resumes: 1,
        }),
    });
    const results = await runRounds(
      [
        { name: '**millrace**', run: () => saveAndRestore(photos.folder, join(scratch, 'saved')) },
        ...peersOf(settings.peers, 'tf.data').flatMap((peer) => [
          python('tf.data', peer, { symbolic: false }),
          python('tf.data, symbolic', peer, { symbolic: true }),
        ]),
        ...peersOf(settings.peers, 'torchdata').map((peer) => python('torchdata', peer)),
      ],
      settings,
    );
    const { bytes, saveMs, firstSaveMs } = results[0].medians;
    return {
      note,
      columns: {
        bytes: 'Bytes',
        firstSaveMs: 'First save, ms',
        saveMs: 'Later saves, ms',
        restoreMs: 'Restore, ms',
      },
      results,
      targets: [
        { name: 'Size', measured: bytes / 1000, goal: ['under', 8, ' KB'] },
        { name: 'Later saves', measured: saveMs, goal: ['under', 2, ' ms'] },
        { name: 'First save', measured: firstSaveMs, goal: ['under', 2, ' ms'] },
      ],
    };
  },
};
