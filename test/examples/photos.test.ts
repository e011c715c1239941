import { fork } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import test, { type ExecutionContext } from 'ava';
import sharp from 'sharp';
import { createTree } from '../io/helpers.ts';

const MAIN = new URL('../../examples/photos/main.js', import.meta.url);
const HOLD_SAVE = new URL('hold-save.js', import.meta.url);
const FOLDER = 'trip [2024] {a,b} (*)';
const EXTENSIONS = ['jpg', 'JPG', 'jpeg', 'JpEg'];

interface Job {
  readonly folder: string;
  readonly checkpoints: string;
}

interface RunOptions {
  readonly flags?: readonly string[];
  /** Sent when the run has shown this many batches, and has not yet saved the last of them. */
  readonly stop?: { readonly signal: NodeJS.Signals; readonly after: number };
}

interface Run {
  readonly exit: number | string;
  readonly output: string;
  readonly errors: string;
  /** Each batch's number, its progress and the name of its last photo. */
  readonly batches: readonly string[];
}

async function run(
  { folder, checkpoints }: Job,
  { flags = [], stop }: RunOptions = {},
): Promise<Run> {
  const child = fork(MAIN, [folder, '--checkpoints', checkpoints, ...flags], {
    silent: true,
    execArgv: stop ? ['--import', HOLD_SAVE.href] : [],
    env: { ...process.env, HOLD_SAVE: String(stop?.after) },
  });
  child.once('message', () => child.kill(stop?.signal));
  const [output, errors, [code, signal]] = await Promise.all([
    text(child.stdout!),
    text(child.stderr!),
    once(child, 'exit'),
  ]);
  const batches = [...output.matchAll(/^(batch \d+  \S+) photos  \d+ images\/s(.+)$/gm)].map(
    ([, progress, name]) => progress + name,
  );
  return { exit: code ?? signal, output, errors, batches };
}

async function createJob(t: ExecutionContext, good: number, bad: string[] = []): Promise<Job> {
  const photos = Array.from(
    { length: good },
    (_, index) => `${'deep/'.repeat(index % 3)}${index}.${EXTENSIONS[index % EXTENSIONS.length]}`,
  );
  const paths = [...photos, ...bad, 'notes.txt'].map((name) => join(FOLDER, name));
  const root = createTree(t, paths);
  const create = { width: 16, height: 12, channels: 3, background: 'teal' } as const;
  const jpeg = await sharp({ create }).jpeg().toBuffer();
  for (const name of photos) writeFileSync(join(root, FOLDER, name), jpeg);
  return { folder: join(root, FOLDER), checkpoints: join(root, 'checkpoints') };
}

test('carries on after a kill and after Ctrl-C', async (t) => {
  const job = await createJob(t, 200, ['deep/broken.jpg']);
  const contents = readdirSync(job.folder, { recursive: true });
  const whole = await run(job);
  t.is(whole.exit, 0);
  t.is(whole.batches.length, 7);
  t.regex(whole.batches[6], /201\/201/);
  t.regex(whole.errors, /^Skipped: .*broken\.jpg.*\n$/);
  t.false(whole.output.includes('\r'));

  const killed = await run(job, { flags: ['--restart'], stop: { signal: 'SIGKILL', after: 3 } });
  t.is(killed.exit, 'SIGKILL');
  t.deepEqual(killed.batches, whole.batches.slice(0, 3));

  const interrupted = await run(job, { stop: { signal: 'SIGINT', after: 2 } });
  t.is(interrupted.exit, 130);
  t.regex(interrupted.errors, /Stopped/);
  t.deepEqual(interrupted.batches, whole.batches.slice(2, 4), 'only the unsaved batch is repeated');

  const resumed = await run(job);
  t.is(resumed.exit, 0);
  t.deepEqual(resumed.batches, whole.batches.slice(4), 'Ctrl-C repeats nothing');
  t.deepEqual(readdirSync(job.folder, { recursive: true }), contents);
});

test('tells of a finished job, and of a folder that has changed since', async (t) => {
  const job = await createJob(t, 3);
  t.regex((await run(job)).output, /Finished/);

  const again = await run(job);
  t.is(again.exit, 0);
  t.deepEqual(again.batches, []);
  t.regex(again.output, /already finished.*--restart/);

  copyFileSync(join(job.folder, '0.jpg'), join(job.folder, 'new.jpg'));
  const changed = await run(job);
  t.is(changed.exit, 1);
  t.regex(changed.errors, /3 files, and now there are 4.*\n.*--restart/);
});

test('tells of a folder that is missing, has no photos or has only bad ones', async (t) => {
  const empty = await createJob(t, 0);
  const cases: [Job, RegExp][] = [
    [{ ...empty, folder: join(empty.folder, 'missing') }, /no folder .*missing\. Name a folder/],
    [empty, /no \.jpg or \.jpeg files .* Name a folder/],
    [await createJob(t, 0, ['broken.jpg']), /broken\.jpg.*\nNo photo .* can be read/],
  ];
  for (const [job, message] of cases) {
    const { exit, errors } = await run(job);
    t.is(exit, 1);
    t.regex(errors, message);
  }
});

test('keeps checkpoints out of the photo folder, also by way of a link', async (t) => {
  const job = await createJob(t, 1);
  symlinkSync(job.folder, job.checkpoints);
  const { exit, errors } = await run({ ...job, checkpoints: join(job.checkpoints, 'saved') });
  t.is(exit, 1);
  t.regex(errors, /would be inside .*--checkpoints/);
  t.deepEqual(readdirSync(job.folder).toSorted(), ['0.jpg', 'notes.txt']);
});
