import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { deflateSync } from 'node:zlib';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/checkpoint/encoding.ts';
import { Dataset } from '../../src/index.ts';
import { distribute, distributeWrite, type Sharding } from '../../src/service/index.ts';
import { unpackPlan } from '../../src/service/plan.ts';
import { pack } from '../../src/service/wire.ts';
import { HERE, rejectsIn } from '../io/writing/helpers.ts';
import { KERNEL_ROOT } from '../serialization/examples.ts';
import { invert, jitter } from '../serialization/kernels.ts';
import { Cluster, sorted, test } from '../service/support.ts';
import { copyOf, readJson } from './fixtures.ts';

let cluster: Cluster;

test.before(async () => {
  cluster = await Cluster.start();
  await cluster.addWorker({ kernels: fileURLToPath(KERNEL_ROOT), slots: 8 });
});

test.after.always(() => cluster.stop());

const options = () => ({ redis: cluster.url, kernelRoot: KERNEL_ROOT, splitSize: 5, lanes: 2 });

/** It draws without a seed, and one of its elements fails. */
const job = () => Dataset.range(20).map(invert).map(jitter).ignoreErrors();

const remote = (sharding: Sharding) => distribute(job(), { ...options(), sharding });

const stored =
  readJson<Record<Sharding, { checkpoint: string; rest: number[] }>>('distribute.json');

for (const [sharding, { checkpoint, rest }] of Object.entries(stored)) {
  test(`the stored checkpoint of distribute, ${sharding}, still restores`, async (t) => {
    const restore = Buffer.from(checkpoint, 'base64');
    const elements = await remote(sharding as Sharding).toArray({ restore });
    t.deepEqual(sharding === 'static' ? elements : sorted(elements), rest);
  });
}

const FOLDER = 'distributed-unfinished';

test('the stored unfinished folder of distributeWrite still resumes', async (t) => {
  const folder = copyOf(t, FOLDER);
  await distributeWrite(job(), folder, options());
  t.deepEqual(await Dataset.load(folder).toArray(HERE), readJson('folders', `${FOLDER}.json`));
  t.is(rejectsIn(folder).length, 1);
});

const REFUSAL = { code: 'ERR_UNSUPPORTED', message: /Upgrade/ };

test('distributeWrite refuses a newer folder', async (t) => {
  const folder = copyOf(t, FOLDER);
  const record = join(folder, '.distributed.json');
  writeFileSync(record, readFileSync(record, 'utf8').replace('"version":1', '"version":9'));
  await t.throwsAsync(distributeWrite(job(), folder, options()), REFUSAL);
});

test('distribute refuses a newer checkpoint', async (t) => {
  const saved = decodeCheckpoint(Buffer.from(stored.dynamic.checkpoint, 'base64'));
  const mark = { ...saved.mark, state: { version: 9 } };
  const restore = encodeCheckpoint({ ...saved, mark });
  await t.throwsAsync(async () => remote('dynamic').toArray({ restore }), REFUSAL);
});

test('a worker refuses a newer protocol', async (t) => {
  await t.throwsAsync(unpackPlan(deflateSync(pack({ protocol: 9 }))), {
    code: 'ERR_UNSUPPORTED',
    message: /version 9 .* Run the same millrace/,
  });
});
