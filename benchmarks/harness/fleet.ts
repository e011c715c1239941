import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { MissingData } from '../data/cache.ts';

const HOST = '127.0.0.1';
const INSTALLED = fileURLToPath(new URL('../../../.cache/servers/bin', import.meta.url));
const COMMAND = fileURLToPath(new URL('../../src/cli/main.js', import.meta.url));
const KERNELS = fileURLToPath(new URL('../contenders', import.meta.url));

export interface Fleet {
  readonly url: string;
  /** What the broker has used so far. */
  readonly usage: () => Promise<{ cpuSeconds: number; peakBytes: number }>;
  readonly addWorkers: (count: number, threads: number, slots?: number) => Promise<void>;
}

function findServer(): string {
  const folders = [INSTALLED, ...(process.env.PATH ?? '').split(delimiter)];
  const paths = ['valkey-server', 'redis-server'].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const path = paths.find(existsSync);
  if (path === undefined) throw new MissingData('It needs valkey-server: run .ci/install-servers.');
  return path;
}

async function freePort(): Promise<number> {
  const holder = createServer().listen(0, HOST);
  await once(holder, 'listening');
  const { port } = holder.address() as AddressInfo;
  await once(holder.close(), 'close');
  return port;
}

/** Runs `use` with a new broker on this machine, and then ends that and its workers. */
export async function withFleet<T>(scratch: string, use: (fleet: Fleet) => Promise<T>): Promise<T> {
  const children: ChildProcess[] = [];
  const start = (program: string, args: readonly string[]): Promise<void> =>
    new Promise((resolve, reject) => {
      const child = spawn(program, args);
      let output = '';
      children.push(child);
      child.on('exit', () => reject(new Error(output)));
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (text: Buffer) => /Ready/.test((output += text.toString())) && resolve());
      }
    });
  const port = await freePort();
  const url = `redis://${HOST}:${port}`;
  const redis = new Redis(url, { lazyConnect: true, retryStrategy: null });
  try {
    await start(findServer(), [
      '--bind',
      HOST,
      '--port',
      `${port}`,
      '--dir',
      scratch,
      '--save',
      '',
    ]);
    return await use({
      url,
      async usage() {
        const info = await redis.info();
        const field = (name: string): number =>
          Number(new RegExp(`^${name}:(.*)`, 'm').exec(info)![1]);
        const cpuSeconds = field('used_cpu_sys') + field('used_cpu_user');
        return { cpuSeconds, peakBytes: field('used_memory_peak') };
      },
      async addWorkers(count, threads, slots) {
        const args = [
          COMMAND,
          'worker',
          '--redis',
          url,
          '--kernels',
          KERNELS,
          '--threads',
          `${threads}`,
        ];
        if (slots !== undefined) args.push('--slots', `${slots}`);
        await Promise.all(Array.from({ length: count }, () => start(process.execPath, args)));
      },
    });
  } finally {
    redis.disconnect();
    const running = children.filter(({ exitCode }) => exitCode === null);
    await Promise.all(running.map((child) => (child.kill('SIGKILL'), once(child, 'exit'))));
  }
}
