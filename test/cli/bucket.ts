import { Dataset } from '../../src/index.ts';
import { s3, test } from '../io/remote/bucket.ts';
import { json, pipeline } from './harness.ts';

test('run keeps its place and its output in a bucket, and checkpoint reads both', async (t) => {
  const [job, store, output] = [
    pipeline(() => Dataset.range(5)),
    await s3.folder(),
    await s3.folder(),
  ];
  t.like((await json(['checkpoint', store])).data, { error: { code: 'ERR_NOT_FOUND' } });
  for (const status of ['finished', 'already finished']) {
    t.like((await json(['run', ...job, '--checkpoint', store])).data, { status });
  }
  const [file] = Object.keys(await s3.snapshot(store));
  for (const path of [store, `${store}/${file}`]) {
    t.like((await json(['checkpoint', path])).data, {
      checkpoints: [{ contents: { position: 5 } }],
    });
  }
  await json(['run', ...job, '-o', output]);
  t.like((await json(['checkpoint', output])).data, { sound: true, written: { elements: 5 } });
});
