import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { NODE } from '../../../src/graph/node.ts';
import { CheckpointStore, Dataset, readLines } from '../../../src/index.ts';
import { diskFor } from '../../../src/io/writing/disk-for.ts';
import { writeTo } from '../../../src/write.ts';
import { cutting } from '../../support/web-server.ts';
import { createTree } from '../helpers.ts';
import { HERE, interrupt, snapshot, written } from '../writing/helpers.ts';
import { job, unless } from '../writing/jobs.ts';
import { isCommit, isCompletion, meddle, requestsTo, s3, test, xmlError } from './bucket.ts';

const OPTIONS = { ...HERE, seed: 1, shardSize: 10 };

test('a job that is stopped and resumed leaves in a bucket what it leaves on a disk', async (t) => {
  const [folder, dataset] = [await s3.folder(), job(40)];
  await s3.put(`${folder}/`, '');
  t.true(await interrupt(dataset, folder, 2, OPTIONS));
  await t.throwsAsync(Dataset.load(folder).toArray(HERE), { message: /unfinished: it has 20/ });
  t.deepEqual(await dataset.write(`${folder}/`, OPTIONS), { elements: 35, shards: 4 });
  const local = await written(t, dataset, { ...OPTIONS, epoch: 0 });
  const { '': _marker, ...objects } = await s3.snapshot(folder);
  t.deepEqual(objects, snapshot(local));
  t.deepEqual(await Dataset.load(folder).toArray(HERE), await Dataset.load(local).toArray(HERE));

  const before = requestsTo(folder).length;
  t.deepEqual(await dataset.write(folder, OPTIONS), { elements: 35, shards: 4 });
  t.true(
    requestsTo(folder)
      .slice(before)
      .every(({ method }) => method === 'GET' || method === 'HEAD'),
  );
  await t.throwsAsync(job(41).write(folder, OPTIONS), { code: 'ERR_CHECKPOINT_MISMATCH' });
});

test('answers that are lost after their requests took effect change nothing', async (t) => {
  const [folder, dataset] = [await s3.folder(), job(30)];
  let [commits, completions] = [0, 0];
  meddle(folder, (forward) => async (request) => {
    const isLost = isCommit(request)
      ? commits++ % 2 === 0
      : isCompletion(request) && completions++ % 2 === 0;
    return isLost ? { ...(await forward(request)), cutAt: -1 } : cutting(forward, 0.15)(request);
  });
  await dataset.write(folder, OPTIONS);
  t.deepEqual(
    await s3.snapshot(folder),
    snapshot(await written(t, dataset, { ...OPTIONS, epoch: 0 })),
  );
  t.deepEqual(await s3.uploads(folder), []);
});

test('many rejects are listed once each, and do not swell the manifest', async (t) => {
  const [folder, dataset] = [await s3.folder(), Dataset.range(1800).map(unless(2)).ignoreErrors()];
  const options = { ...OPTIONS, shardSize: 300, epoch: 0 };
  await interrupt(dataset, folder, 2, options);
  t.true((await s3.snapshot(folder))['manifest.json'].length < 5000);
  await dataset.write(folder, options);
  t.deepEqual(await s3.snapshot(folder), snapshot(await written(t, dataset, options)));
});

test('a large shard goes up in parts', async (t) => {
  const folder = await s3.folder();
  const blobs = Array.from({ length: 17 }, () => randomBytes(1024 * 1024));
  await Dataset.from(blobs).write(folder, HERE);
  t.is(requestsTo(folder).filter(({ url }) => url!.includes('partNumber=')).length, 2);
  t.true(
    Buffer.concat(await Dataset.load<Buffer>(folder).toArray(HERE)).equals(Buffer.concat(blobs)),
  );
});

test('a writer whose commit comes after another has taken over harms nothing', async (t) => {
  const folder = await s3.folder();
  const tagged = (tag: string) => Dataset.range(30).map((id) => ({ id, tag }));
  let commits = 0;
  meddle(folder, (forward) => async (request) => {
    if (isCommit(request) && ++commits === 2) {
      // To this process, the folder under another spelling is another folder.
      const disk = { ...diskFor(folder), path: `${folder}/` };
      for (const name of await disk.list()) if (name.startsWith('.writer')) await disk.remove(name);
      await writeTo(tagged('second')[NODE], disk, OPTIONS);
    }
    return forward(request);
  });
  await t.throwsAsync(tagged('first').write(folder, OPTIONS), { message: /has taken it over/ });
  const expected = Array.from({ length: 30 }, (_, id) => ({
    id,
    tag: id < 10 ? 'first' : 'second',
  }));
  t.deepEqual(await Dataset.load(folder).toArray(HERE), expected);
  t.deepEqual(await s3.uploads(folder), []);
});

test('a shard that was committed but not named is named by the next run', async (t) => {
  const folder = await s3.folder();
  meddle(
    folder,
    (forward) => (request) =>
      isCompletion(request) ? xmlError(403, 'AccessDenied') : forward(request),
  );
  const made: number[] = [];
  const dataset = Dataset.range(15).map((id) => (made.push(id), id));
  await t.throwsAsync(dataset.write(folder, OPTIONS), { message: /AccessDenied/ });
  t.deepEqual(Object.keys(await s3.snapshot(folder)), ['manifest.json']);
  meddle(folder);
  made.length = 0;
  await dataset.write(folder, OPTIONS);
  t.deepEqual(made, [10, 11, 12, 13, 14]);
  t.deepEqual(await Dataset.load(folder).toArray(HERE), await Dataset.range(15).toArray());
});

test("a folder with other objects, a missing shard or a disk's unfinished job is refused", async (t) => {
  const write = (folder: string) => job(30).write(folder, OPTIONS);
  await t.throwsAsync(write(await s3.folder([['notes/a', 'x']])), {
    message: /other files.*notes/,
  });
  const folder = await s3.folder();
  await interrupt(job(30), folder, 1, OPTIONS);
  await diskFor(folder).remove('part-00000.msgpack');
  await t.throwsAsync(write(folder), {
    code: 'ERR_DATA_LOSS',
    message: /part-00000.msgpack is missing/,
  });
  const local = createTree(t);
  await interrupt(job(30), local, 1, OPTIONS);
  const copied = Object.entries(snapshot(local)).map(
    ([name, text]) => [name, Buffer.from(text, 'latin1')] as const,
  );
  await t.throwsAsync(write(await s3.folder(copied)), {
    code: 'ERR_UNSUPPORTED',
    message: /begun on a disk/,
  });
});

test('hosts write subfolders of one dataset, and a finished job notices new input', async (t) => {
  const folder = await s3.folder([
    ['in/a', '1\n2'],
    ['in/b', '3'],
  ]);
  const write = (index: number) =>
    readLines(`${folder}/in/*`).write(`${folder}/out`, { ...HERE, shard: { count: 2, index } });
  await Promise.all([write(0), write(1)]);
  t.deepEqual(await Dataset.load('out', { cwd: folder }).toArray(HERE), ['1', '2', '3']);
  await s3.put(`${folder}/in/b`, '4');
  await t.throwsAsync(write(1), { code: 'ERR_CHECKPOINT_MISMATCH', message: /input files/ });
});

test('of writers that publish one name, one wins', async (t) => {
  const [local, folder] = [createTree(t), await s3.folder()];
  for (const disk of [diskFor(local), diskFor(folder)]) {
    const publish = (size: number) => disk.publish('a', (append) => append(Buffer.alloc(size)));
    const outcomes = await Promise.all([1, 2, 3].map(publish));
    t.is(outcomes.filter(Boolean).length, 1);
    t.false(await publish(17 * 1024 * 1024));
    t.is(await disk.sizeOf('a'), outcomes.indexOf(true) + 1);
    await t.throwsAsync(disk.publish('b', () => Promise.reject(new Error('No.'))));
  }
  t.deepEqual([readdirSync(local), Object.keys(await s3.snapshot(folder))], [['a'], ['a']]);
  t.deepEqual(await s3.uploads(folder), []);
});

test('a cache in a bucket serves later runs, with their failures, until its input changes', async (t) => {
  const folder = await s3.folder(Array.from({ length: 16 }, (_, i) => [`in/${i + 10}`, String(i)]));
  let [calls, failures] = [0, 0];
  const read = () =>
    readLines(`${folder}/in/*`)
      .map((line) => (calls++, unless(16)(Number(line))))
      .cache(`${folder}/cache`)
      .ignoreErrors({ onError: () => failures++ })
      .toArray(HERE);
  const expected = await Dataset.range(15).toArray();
  t.deepEqual([await read(), await read(), calls, failures], [expected, expected, 16, 2]);
  await s3.put(`${folder}/in/10`, '7');
  t.deepEqual([await read(), calls], [[7, ...expected.slice(1)], 32]);
});

test('a cache in a bucket starts again where a partial fill cannot be trusted', async (t) => {
  const folder = await s3.folder();
  const dataset = Dataset.range(20).map(unless(7)).ignoreErrors().cache(folder);
  const expected = await Dataset.range(20)
    .filter((id) => id % 7 !== 6)
    .toArray();
  // The entry is committed but never finished.
  let commits = 0;
  meddle(
    folder,
    (forward) => (request) =>
      isCommit(request) && ++commits === 2 ? xmlError(403, 'AccessDenied') : forward(request),
  );
  t.deepEqual(
    [await dataset.toArray(HERE), await dataset.toArray(HERE), await dataset.toArray(HERE)],
    [expected, expected, expected],
  );
  t.is(commits, 4);
  t.deepEqual(
    Object.keys(await s3.snapshot(folder)).map((name) => name.split('/')[1]),
    ['manifest.json', 'part-00000.msgpack'],
  );
});

test('a CheckpointStore in a bucket keeps the last few, and passes over a damaged one', async (t) => {
  const folder = await s3.folder([['notes', 'mine']]);
  meddle(folder, (forward) => cutting(forward, 0.2));
  const damaged: unknown[] = [];
  const store = new CheckpointStore(new URL(`${folder}/`), {
    keep: 2,
    onDamaged: ({ source }) => damaged.push(source?.path),
  });
  t.is(await store.latest(), undefined);
  for (const step of [1, 2, 3]) await store.save(Uint8Array.of(step), { step });
  const names = [
    'checkpoint-00000002-step-2.millrace',
    'checkpoint-00000003-step-3.millrace',
    'notes',
  ];
  t.deepEqual(Object.keys(await s3.snapshot(folder)), names);
  t.deepEqual([...(await store.latest())!, ...(await store.get(2))], [3, 2]);
  await s3.put(`${folder}/${names[1]}`, 'junk');
  t.deepEqual([...(await store.latest())!, ...damaged], [2, `${folder}/${names[1]}`]);
  await t.throwsAsync(new CheckpointStore('s3://no-such-bucket/a').latest(), {
    code: 'ERR_NOT_FOUND',
    message: /NoSuchBucket/,
  });
  t.throws(() => new CheckpointStore(`http://127.0.0.1/a`), { code: 'ERR_UNSUPPORTED' });
});
