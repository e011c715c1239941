import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { gzipSync } from 'node:zlib';
import { Dataset, type Tensor, type WriteOptions } from '../../src/index.ts';
import { interleave, shuffle, type Item } from '../properties/model.ts';
import { arbitrarySteps, build, report, type World } from '../properties/pipelines.ts';
import type { Chance } from './chance.ts';
import { onDisk, onServer, SAMPLES, TEXT_FORMATS } from './files.ts';
import { events, racingAbort, readInLegs, settingsOf, withTrap } from './interruptions.ts';
import { filled, recordOf, records } from './kernels.ts';

/** Throws if any element is lost, repeated, altered or out of place. */
export type Trial = (chance: Chance) => Promise<void>;

function assertSame(received: readonly unknown[], expected: readonly unknown[], where = ''): void {
  const message = (at: number) =>
    `Element ${at} of ${received.length}, for ${expected.length}. ${where}`;
  for (let at = 0; at < Math.max(received.length, expected.length); at++) {
    if (!isDeepStrictEqual(received[at], expected[at]))
      assert.deepEqual(received[at], expected[at], message(at));
  }
  assert.equal(received.length, expected.length, where);
}

const upTo = (count: number) => [...Array(count).keys()];

export const pipeline: Trial = async (chance) => {
  const [length, isLive] = [chance.below(chance.oneOf([60, 3000])), chance.below(4) === 0];
  const [steps, epoch] = [chance.sample(arbitrarySteps), chance.below(3)];
  const world: World = { reported: [] };
  const received: Item[] = [];
  const onError = (error: Error) => {
    report(world, error);
    received.push(null);
  };
  const [dataset, model] = build(length, isLive, steps, world);
  const whole = withTrap(dataset, 20, chance).take(-1).ignoreErrors({ onError });
  await readInLegs(
    () => whole,
    chance,
    (x) => received.push(x),
    { epoch },
  );
  assertSame(received, model(BigInt(epoch)));
};

export const tensors: Trial = async (chance) => {
  const [count, size] = [chance.below(400), 1 + chance.below(16)];
  const length = chance.oneOf([3, 5000, 60_000]);
  const ids = withTrap(Dataset.range(count), 50, chance).shuffle(20, { seed: 1 });
  const batches = ids.map(filled.with(length)).batch(size) as Dataset<Tensor<'int32'>>;
  const received: number[] = [];
  const receive = ({ data }: Tensor<'int32'>) => {
    for (let at = 0; at < data.length; at += length) {
      const row = data.subarray(at, at + length);
      assert.ok(
        row.every((value) => value === row[0]),
        'A row was overwritten.',
      );
      received.push(row[0]);
    }
  };
  await readInLegs(() => batches, chance, receive, {
    epoch: 0,
    output: chance.oneOf(['owned', 'shared'] as const),
  });
  assertSame(received, shuffle(upTo(count), 20, 1, 0n));
};

/** Files from other tools, sound and damaged. The model is a plain pass, which test/io checks. */
export const reading: Trial = async (chance) => {
  const { read, paths } = chance.oneOf(SAMPLES);
  const files = upTo(1 + chance.below(5)).map(() => chance.oneOf(paths));
  const [cycleLength, size] = [1 + chance.below(3), 1 + chance.below(8)];
  const source = () => read(files, { cycleLength }).take(5000).ignoreErrors();
  const elements = await source().toArray({ threads: 0 });
  const received: unknown[] = [];
  const shuffled = () => source().shuffle(size, { seed: 3 });
  await readInLegs(shuffled, chance, (element) => received.push(element), { epoch: 0 });
  const order = shuffle(upTo(elements.length), size, 3, 0n);
  assertSame(
    received,
    order.map((place) => elements[place!]),
    files.join(' '),
  );
};

/** Files of many blocks, on a disk or from a server that cuts connections, against what went into them. */
export const readingText: Trial = async (chance) => {
  const { read, head, lineOf, elementOf } = chance.oneOf(TEXT_FORMATS);
  const ids = upTo(1 + chance.below(4)).map((file) =>
    upTo(chance.below(chance.oneOf([20, 6000]))).map((id) => 10_000 * file + id),
  );
  const files = new Map(
    ids.map((own, file) => {
      const text = Buffer.from(head + own.map((id) => `${lineOf(id)}\n`).join(''));
      return chance.below(3) === 0 ? [`${file}.gz`, gzipSync(text)] : [`${file}`, text];
    }),
  );
  await using place = await (chance.below(3) === 0 ? onServer(files) : onDisk(files));
  const [cycleLength, size] = [1 + chance.below(3), 1 + chance.below(100)];
  const paths = [...files.keys()].map((name) => `${place.root}/${name}`);
  const received: unknown[] = [];
  const shuffled = () => read(paths, { cycleLength }).shuffle(size, { seed: 4 });
  await readInLegs(shuffled, chance, (element) => received.push(element), { epoch: 0 });
  const order = shuffle(interleave(ids, cycleLength, 1), size, 4, 0n);
  assertSame(
    received,
    order.map((id) => elementOf(id!)),
    paths.join(' '),
  );
};

const WRITER = fileURLToPath(new URL('writer.js', import.meta.url));

async function killWriter(job: [string, number, WriteOptions], afterMs: number): Promise<void> {
  const writer = spawn(process.execPath, [WRITER, JSON.stringify(job)], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  writer.stdout.once('data', () => setTimeout(() => writer.kill('SIGKILL'), afterMs)).resume();
  const [code] = await once(writer, 'close');
  if (code === null) events.kills++;
  else assert.equal(code, 0);
}

export const writing: Trial = async (chance) => {
  const folder = await mkdtemp(join(tmpdir(), 'millrace-soak-'));
  const count = chance.below(6000);
  const options: WriteOptions = {
    format: chance.oneOf(['msgpack', 'jsonl', 'parquet'] as const),
    compression: chance.oneOf([undefined, 'gzip'] as const),
    shardSize: 100 + chance.below(900),
  };
  if (chance.below(8) === 0) await killWriter([folder, count, options], chance.below(60));
  const write = (signal: AbortSignal) =>
    records(count).write(folder, { ...settingsOf(chance), ...options, signal });
  for (let ms = 5 + chance.below(40); !(await racingAbort(ms, write));) ms *= 2;
  events.writes++;
  assertSame(await Dataset.load(folder).toArray(), upTo(count).map(recordOf), folder);
  const received: unknown[] = [];
  const loaded = () => Dataset.load(folder).shuffle(50, { seed: 2 });
  await readInLegs(loaded, chance, (record) => received.push(record), { epoch: 0 });
  assertSame(
    received,
    shuffle(upTo(count), 50, 2, 0n).map((id) => recordOf(id!)),
  );
  await rm(folder, { recursive: true });
};
