import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { ExecutionContext } from 'ava';
import { Dataset } from '../../../src/index.ts';
import { isCommit, isCompletion, meddle, s3, test } from '../remote/bucket.ts';
import { HERE, snapshot, written } from '../writing/helpers.ts';
import { job } from '../writing/jobs.ts';

const OPTIONS = { ...HERE, seed: 1, shardSize: 10 };

interface Moment {
  readonly is: (request: IncomingMessage) => boolean;
  readonly count: number;
  /** Whether that request reaches the server. */
  readonly arrives: boolean;
}

const isPart = ({ url }: IncomingMessage): boolean => url!.includes('partNumber=');

// The job has three shards. Its fourth commit finishes it and brings the rejects.
const MOMENTS: Record<string, Moment> = {
  'after its first part': { is: isPart, count: 1, arrives: true },
  'before a commit': { is: isCommit, count: 2, arrives: false },
  'between a commit and naming its shard': { is: isCommit, count: 2, arrives: true },
  'after naming a shard': { is: isCompletion, count: 2, arrives: true },
  'between finishing and naming the rejects': { is: isCommit, count: 4, arrives: true },
};

/** Runs a process up to a moment, calls `meanwhile`, and kills the process. */
async function kill(
  t: ExecutionContext,
  action: 'write' | 'cache',
  { is, count, arrives }: Moment,
  meanwhile?: (folder: string) => Promise<unknown>,
): Promise<string> {
  const folder = await s3.folder();
  const child = fork(new URL('bucket-writer.js', import.meta.url), [action, folder]);
  t.teardown(() => void child.kill('SIGKILL'));
  let seen = 0;
  meddle(folder, (forward) => async (request) => {
    if (!is(request) || ++seen !== count) return forward(request);
    if (arrives) await forward(request);
    await meanwhile?.(folder);
    child.kill('SIGKILL');
    return { status: 200, cutAt: -1, stalls: true };
  });
  t.deepEqual(await once(child, 'exit'), [null, 'SIGKILL']);
  meddle(folder);
  return folder;
}

for (const [name, moment] of Object.entries(MOMENTS)) {
  test(`a writer that is killed ${name} loses, repeats and leaves nothing`, async (t) => {
    const folder = await kill(t, 'write', moment);
    t.deepEqual(await job(30).write(folder, OPTIONS), { elements: 26, shards: 3 });
    t.deepEqual(await s3.snapshot(folder), snapshot(await written(t, job(30), OPTIONS)));
    t.deepEqual(await s3.uploads(folder), []);
  });
}

test('a second writer is refused while the first lives', async (t) => {
  t.plan(2);
  await kill(t, 'write', MOMENTS['before a commit'], (folder) =>
    t.throwsAsync(job(30).write(folder, OPTIONS), {
      message: /process \d+ is already writing there/,
    }),
  );
});

test('a cache whose fill was killed is taken up again', async (t) => {
  const folder = await kill(t, 'cache', { is: isCommit, count: 1, arrives: true });
  t.deepEqual(
    await Dataset.range(30).cache(folder).toArray(HERE),
    await Dataset.range(30).toArray(),
  );
  await Dataset.range(30).cache(folder).count(HERE);
  const shards = Object.keys(await s3.snapshot(folder)).filter((name) => name.includes('part-'));
  t.is(shards.length, 1);
});
