import { MillraceError } from 'millrace';
import { runJob, type Outcome } from './job.ts';
import { prepareOptions } from './options.ts';

const RESTART = 'To start afresh, add --restart: npm start -- [FOLDER] --restart';

function report(outcome: Outcome, folder: string): void {
  switch (outcome) {
    case 'finished':
      return console.log('Finished.');
    case 'finishedBefore':
      return console.log(`This job is already finished. ${RESTART}`);
    case 'noPhotos':
      throw new Error(`There are no .jpg or .jpeg files under ${folder}. Name a folder of photos.`);
    case 'noGoodPhotos':
      throw new Error(`No photo under ${folder} can be read. Mend them, or name another folder.`);
  }
}

function explain(error: unknown): string {
  if (error instanceof MillraceError && error.code.startsWith('ERR_CHECKPOINT')) {
    return `Cannot carry on from the checkpoint. ${error.message}\n${RESTART}`;
  }
  return error instanceof Error ? error.message : String(error);
}

const interruption = new AbortController();

try {
  const options = await prepareOptions();
  // Not `once`: a Ctrl-C arrives from the terminal, and again from npm.
  process.on('SIGINT', () => interruption.abort());
  console.log(`Photos:      ${options.folder}\nCheckpoints: ${options.checkpoints}`);
  report(await runJob(options, interruption.signal), options.folder);
} catch (error) {
  const wasStopped = interruption.signal.aborted && error === interruption.signal.reason;
  console.error(wasStopped ? 'Stopped. The next run carries on from here.' : explain(error));
  process.exitCode = wasStopped ? 130 : 1;
}
