import { Dataset } from '../../../src/index.ts';
import { distribute } from '../../../src/service/index.ts';
import { HOST } from '../../support/servers.ts';
import { square } from '../kernels.ts';
import { endpoint } from '../relay.ts';
import { Cluster, eventually, KERNELS, scratch, sorted, test, upTo } from '../support.ts';

const FAILOVERS: Record<string, (old: Cluster, next: Cluster) => unknown> = {
  'has become a replica': (old, next) =>
    old.ask((redis) => redis.replicaof(HOST, next.server.port)),
  'has fallen silent': (old) => old.server.signal('SIGSTOP'),
};

for (const [name, fail] of Object.entries(FAILOVERS)) {
  test(`a worker finds the new primary when the old one ${name}`, async (t) => {
    const [old, next] = await Promise.all([Cluster.start(t), Cluster.start(t)]);
    const broker = await endpoint(t, old.server.port);
    const worker = await old.spawnWorker(['--redis', broker.url]);
    broker.port = next.server.port;
    await fail(old, next);
    t.deepEqual(
      sorted(await distribute(Dataset.range(8), { redis: broker.url }).toArray()),
      upTo(8),
    );
    t.notRegex(worker.stderr, /refused/);
  });
}

test('a worker that is stopped while its broker is frozen still ends', async (t) => {
  const cluster = await Cluster.start(t);
  const worker = await cluster.spawnWorker();
  cluster.server.signal('SIGSTOP');
  worker.signal('SIGTERM');
  t.is(await worker.exited, 0);
});

test('a worker whose clock is ahead does not keep a split that it refuses', async (t) => {
  const cluster = await Cluster.start(t);
  const ahead = 'const{now}=Date;Date.now=()=>now()+3600000';
  const refuser = await cluster.spawnWorker(['--kernels', scratch(t)], {
    NODE_OPTIONS: `--import=data:text/javascript,${ahead}`,
  });
  await cluster.spawnWorker();
  await eventually('it has refused a split', async () => {
    const squares = distribute(Dataset.range(4).map(square), {
      redis: cluster.url,
      kernelRoot: KERNELS,
    });
    t.deepEqual(sorted(await squares.toArray()), [0, 1, 4, 9]);
    return refuser.stderr.includes('refuses');
  });
});
