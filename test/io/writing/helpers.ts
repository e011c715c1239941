import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ExecutionContext } from 'ava';
import type { Drop } from '../../../src/engine/reports.ts';
import type { Dataset, WriteOptions } from '../../../src/index.ts';
import type { FileDisk } from '../../../src/io/writing/disk.ts';
import { localDisk } from '../../../src/io/writing/local-disk.ts';
import { createTree } from '../helpers.ts';

export const HERE = { threads: 0 } as const;

/** Every file of a folder, hidden ones too. */
export function snapshot(folder: string): Record<string, string> {
  const names = readdirSync(folder).toSorted();
  return Object.fromEntries(
    names.map((name) => [name, readFileSync(join(folder, name), 'latin1')]),
  );
}

export async function written(
  t: ExecutionContext,
  dataset: Dataset<unknown>,
  options: WriteOptions = {},
): Promise<string> {
  const folder = createTree(t);
  await dataset.write(folder, { ...HERE, ...options });
  return folder;
}

/** Runs a job until it has committed `count` shards. Says whether that stopped it. */
export async function interrupt(
  dataset: Dataset<unknown>,
  folder: string,
  count: number,
  options: WriteOptions,
): Promise<boolean> {
  const stop = new Error('Stop.');
  const onProgress = ({ shards }: { shards: number }): void => {
    if (shards >= count) throw stop;
  };
  try {
    await dataset.write(folder, { ...HERE, ...options, onProgress });
    return false;
  } catch (error) {
    if (error !== stop) throw error;
    return true;
  }
}

export function rejectsIn(folder: string): Drop[] {
  const lines = readFileSync(join(folder, 'rejects.jsonl'), 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line) as Drop);
}

/** A folder that calls `before` ahead of each change. It syncs nothing, which spares the tests' time. */
export function watchedDisk(
  folder: string,
  before: (change: string) => void | Promise<void>,
  largestWrite = Infinity,
): FileDisk {
  const disk = localDisk(folder);
  return {
    ...disk,
    async create(name) {
      await before('create');
      const file = await disk.create(name);
      return {
        async write(bytes, offset) {
          await before('write');
          return file.write(bytes.subarray(0, largestWrite), offset);
        },
        sync: async () => before('sync'),
        close: () => file.close(),
      };
    },
    rename: async (from, to) => (await before(`rename ${to}`), disk.rename(from, to)),
    remove: async (name) => (await before('remove'), disk.remove(name)),
    sync: async () => before('sync'),
  };
}
