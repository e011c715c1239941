import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ExecutionContext } from 'ava';
import { Dataset, inline, type Kernel } from '../../src/index.ts';
import { distribute, distributeWrite } from '../../src/service/index.ts';
import { readSome } from '../support/resume.ts';
import { gated } from './kernels.ts';
import { Child, Cluster, eventually, gate, scratch, sorted, test, upTo } from './support.ts';

const ENTRY = new URL('../../src/index.js', import.meta.url).href;
const SERVICE = new URL('../../src/service/index.js', import.meta.url).href;
const few = Dataset.range(4);

const setFactor = (folder: string, factor: number): void =>
  writeFileSync(join(folder, 'factor.mjs'), `export const factor = ${factor};`);

/** A folder with a kernel that imports another file, and that leaves `loaded` beside it when it is. */
async function project(t: ExecutionContext, factor = 2) {
  const kernelRoot = scratch(t);
  const module = join(kernelRoot, 'scale.mjs');
  setFactor(kernelRoot, factor);
  writeFileSync(
    module,
    `import { writeFileSync } from 'node:fs';
    import { kernel } from '${ENTRY}';
    import { factor } from './factor.mjs';
    writeFileSync(new URL('loaded', import.meta.url), '');
    export const scale = kernel(import.meta.url, (value) => value * factor);`,
  );
  const copy = scratch(t);
  cpSync(kernelRoot, copy, { recursive: true });
  const { scale } = (await import(pathToFileURL(module).href)) as { scale: Kernel<number, number> };
  return { kernelRoot, copy, scaled: few.map(scale) };
}

test('a worker refuses another version of the code without loading it, and others take over', async (t) => {
  const [cluster, { kernelRoot, copy, scaled }] = await Promise.all([Cluster.start(t), project(t)]);
  const stale = scratch(t);
  cpSync(copy, stale, { recursive: true });
  setFactor(stale, 3);
  await cluster.addWorker({ kernels: stale });
  const redis = cluster.url;
  const message = /refuses the job\. It needs version \S+ of the code in .*scale\.mjs/;
  await t.throwsAsync(distribute(scaled, { redis, kernelRoot, timeoutMs: 500 }).toArray(), {
    message,
  });
  t.regex(cluster.log[0], message);
  await cluster.addWorker({ kernels: copy });
  t.deepEqual(sorted(await distribute(scaled, { redis, kernelRoot }).toArray()), [0, 2, 4, 6]);
  t.deepEqual(
    [stale, copy].map((folder) => existsSync(join(folder, 'loaded'))),
    [false, true],
  );
});

test('a worker that has loaded older code refuses newer, though its files are replaced', async (t) => {
  const [cluster, old, newer] = await Promise.all([Cluster.start(t), project(t), project(t, 3)]);
  await cluster.addWorker({ kernels: old.copy });
  const redis = cluster.url;
  await distribute(old.scaled, { redis, kernelRoot: old.kernelRoot }).toArray();
  setFactor(old.copy, 3);
  const dataset = distribute(newer.scaled, { redis, kernelRoot: newer.kernelRoot, timeoutMs: 500 });
  await t.throwsAsync(dataset.toArray(), { message: /Restart the workers/ });
});

test('a worker loads nothing from outside its folder, and inline code only if allowed', async (t) => {
  const [cluster, { kernelRoot, copy, scaled }] = await Promise.all([Cluster.start(t), project(t)]);
  const kernels = join(copy, 'trusted');
  mkdirSync(kernels);
  symlinkSync(join(copy, 'scale.mjs'), join(kernels, 'scale.mjs'));
  await cluster.addWorker({ kernels });
  const options = { redis: cluster.url, timeoutMs: 500 };
  const doubled = few.map(inline((value: number) => 2 * value));
  await Promise.all([
    t.throwsAsync(distribute(scaled, { ...options, kernelRoot }).toArray(), {
      message: /is outside/,
    }),
    t.throwsAsync(distribute(doubled, options).toArray(), { message: /--allow-inline/ }),
  ]);
  t.false(existsSync(join(copy, 'loaded')));
  await cluster.addWorker({ allowInline: true });
  t.deepEqual(sorted(await distribute(doubled, { redis: cluster.url }).toArray()), [0, 2, 4, 6]);
  await t.throwsAsync(cluster.addWorker({ kernels: join(copy, 'missing') }), {
    code: 'ERR_NOT_FOUND',
  });
});

test('on SIGTERM a worker hands back what it streams, and finishes what it writes', async (t) => {
  const cluster = await Cluster.start(t);
  // With this lease, a split that was not handed back would stay out of reach.
  const worker = await cluster.spawnWorker(['--lease', '1h']);
  const [streaming, writing, folder] = [gate(t, 7), gate(t, 7), scratch(t)];
  const options = { redis: cluster.url, splitSize: 10 };
  const ids = Dataset.range(10);
  const reading = readSome(
    distribute(ids.map(gated.with(streaming.args)), options).iterator(),
    Infinity,
  );
  const written = distributeWrite(ids.map(gated.with(writing.args)), folder, options);
  await Promise.all([streaming.reached(), writing.reached()]);
  worker.signal('SIGTERM');
  await eventually('it drains', () => worker.stderr.includes('Draining'));
  writing.open();
  t.deepEqual(await written, { elements: 10, shards: 1 });
  t.is(await worker.exited, 0);
  streaming.open();
  await cluster.addWorker();
  t.deepEqual(await reading, upTo(10));
});

test('importing the service loads neither BullMQ nor ioredis', async (t) => {
  const code = `import '${ENTRY}'; import '${SERVICE}'; import { createRequire } from 'node:module';
    console.log(Object.keys(createRequire('${ENTRY}').cache).filter((path) => /bullmq|ioredis/.test(path)).length);`;
  const child = new Child(['--input-type=module', '-e', code]);
  await child.exited;
  t.is(child.stdout + child.stderr, '0\n');
});
