import { join } from 'node:path';
import { Dataset } from '../../src/index.ts';
import { s3, test } from '../io/remote/bucket.ts';
import { HERE, snapshot } from '../io/writing/helpers.ts';
import { FIXTURES, readJson } from './fixtures.ts';

function onlyFortieths(x: number): number {
  if (x % 40 !== 39) throw new RangeError(`No ${x}.`);
  return x;
}

/** It was stopped after two shards, when its rejects had outgrown the manifest. */
const job = () => Dataset.range(240).shuffle(9).map(onlyFortieths).ignoreErrors();

test('the stored unfinished folder of a bucket still resumes', async (t) => {
  const objects = Object.entries(snapshot(join(FIXTURES, 'folders/bucket-unfinished')));
  const folder = await s3.folder(
    objects.map(([name, text]) => [name, Buffer.from(text, 'latin1')]),
  );
  t.deepEqual(await job().write(folder, { ...HERE, shardSize: 2 }), { elements: 6, shards: 3 });
  const rejects = (await s3.snapshot(folder))['rejects.jsonl'].trimEnd().split('\n');
  t.deepEqual(
    {
      elements: await Dataset.load(folder).toArray(HERE),
      rejects: rejects.map((line) => JSON.parse(line).cause.message).join(' '),
    },
    readJson('folders', 'bucket-unfinished.json'),
  );
});
