import { MillraceError } from '../../errors.ts';
import type { Stats } from '../../stats/types.ts';
import { withAdvice } from '../failure.ts';
import { Bookmark } from './bookmark.ts';
import type { Job, Outcome } from './job.ts';

/** Runs a pipeline for what its functions do, and throws the elements away. */
export async function drain(job: Job): Promise<Outcome> {
  await using bookmark = await Bookmark.open(job);
  try {
    return await drainFrom(bookmark, job);
  } catch (thrown) {
    const isStale = thrown instanceof MillraceError && thrown.code.startsWith('ERR_CHECKPOINT_');
    if (!isStale || bookmark === undefined) throw thrown;
    throw withAdvice(thrown, `Add --restart to give up the place in ${bookmark.folder}.`);
  }
}

async function drainFrom(bookmark: Bookmark | undefined, job: Job): Promise<Outcome> {
  const { dataset, flags, options, progress } = job;
  const failedSave = new AbortController();
  const signal = AbortSignal.any([job.signal, failedSave.signal]);
  const restore = await bookmark?.read();
  await using iterator = dataset.iterator({ ...options, restore, signal });
  const start = iterator.position;
  if (iterator.epoch !== (options.epoch ?? iterator.epoch)) {
    const message = `The checkpoint is of epoch ${iterator.epoch}, and not ${options.epoch}.`;
    throw new MillraceError('ERR_CHECKPOINT_MISMATCH', message);
  }
  progress.watch(iterator);
  const keepPlace = (): void =>
    void bookmark?.save(iterator).catch((error: unknown) => failedSave.abort(error));
  const timer = setInterval(keepPlace, flags.saveEvery).unref();
  try {
    for await (const _ of iterator.chunks());
  } catch (thrown) {
    if (job.signal.aborted && thrown === job.signal.reason) {
      await bookmark?.save(iterator);
      return { status: 'interrupted', elements: iterator.position, checkpoint: bookmark?.folder };
    }
    // The failure matters more than that its place could not be kept.
    await bookmark?.save(iterator).catch(() => undefined);
    throw thrown;
  } finally {
    clearInterval(timer);
  }
  const checkpoint = await bookmark?.finish(iterator);
  const wasFinished = checkpoint !== undefined && start > 0 && iterator.position === start;
  return {
    status: wasFinished ? 'already finished' : 'finished',
    elements: iterator.position,
    dropped: droppedBy(iterator.stats()),
    checkpoint,
  };
}

const droppedBy = ({ nodes }: Stats): number =>
  nodes.reduce((sum, node) => sum + (node.op === 'ignoreErrors' ? node.droppedElements! : 0), 0);
