import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { ExecutionContext } from 'ava';
import { Redis } from 'ioredis';
import { ServiceWorker, type WorkerOptions } from '../../src/service/worker/worker.ts';
import { HOST, Server, testNeeding } from '../support/servers.ts';

const PROGRAMS = ['valkey-server', 'redis-server'];
const COMMAND = fileURLToPath(new URL('../../src/cli/main.js', import.meta.url));
const PATIENCE_MS = 60_000;

export const KERNELS = fileURLToPath(new URL('.', import.meta.url));

export const test = testNeeding(...PROGRAMS);

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, i) => i);

export const sorted = (values: readonly number[]): number[] => values.toSorted((a, b) => a - b);

/** Resolves once something outside this process has happened. */
export async function eventually(what: string, holds: () => unknown): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !(await holds()); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
  }
}

export function scratch(t: ExecutionContext): string {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-service-'));
  t.teardown(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** The other end of the `gated` kernel. */
export function gate(t: ExecutionContext, at: number) {
  const path = join(scratch(t), 'gate');
  const visitors = (): number[] =>
    existsSync(`${path}.reached`)
      ? readFileSync(`${path}.reached`, 'utf8').split('\n').slice(0, -1).map(Number)
      : [];
  return {
    args: { at, path },
    open: () => writeFileSync(`${path}.open`, ''),
    /** The process id of the worker that is the `count`th to get there. */
    async reached(count = 1): Promise<number> {
      await eventually(`${count} calls have reached the gate`, () => visitors().length >= count);
      return visitors()[count - 1];
    },
  };
}

/** A Node process of our own, whose output is kept. */
export class Child {
  stdout = '';
  stderr = '';
  readonly exited: Promise<number | null>;
  readonly #process: ChildProcess;

  constructor(args: readonly string[], env: Record<string, string> = {}) {
    const child = (this.#process = spawn(process.execPath, args, {
      env: { ...process.env, ...env },
    }));
    child.stdout.on('data', (text: Buffer) => (this.stdout += text.toString()));
    child.stderr.on('data', (text: Buffer) => (this.stderr += text.toString()));
    const kill = (): boolean => child.kill('SIGKILL');
    process.setMaxListeners(0).once('exit', kill);
    this.exited = once(child, 'close').then(
      ([code]) => (process.off('exit', kill), code as number | null),
    );
  }

  get pid(): number {
    return this.#process.pid!;
  }

  get hasExited(): boolean {
    return this.#process.exitCode !== null || this.#process.signalCode !== null;
  }

  signal(name: NodeJS.Signals): void {
    this.#process.kill(name);
  }

  async kill(): Promise<void> {
    this.signal('SIGKILL');
    await this.exited;
  }
}

export const workerCommand = (...flags: string[]): string[] => [COMMAND, 'worker', ...flags];

/** A server, and the workers that were started for it. */
export class Cluster {
  readonly server: Server;
  readonly url: string;
  readonly log: string[] = [];
  readonly #workers: ServiceWorker[] = [];
  readonly #children: Child[] = [];

  private constructor(server: Server) {
    this.server = server;
    this.url = `redis://${HOST}:${server.port}`;
  }

  /** With `t`, it is stopped after that test. */
  static async start(t?: ExecutionContext, settings: Settings = () => []): Promise<Cluster> {
    const args: Settings = (ports, folder) =>
      ['--bind', HOST, '--port', `${ports[0]}`, '--dir', folder, '--save', ''].concat(
        settings(ports, folder),
      );
    const cluster = new Cluster(
      await Server.start({ program: PROGRAMS, ports: 2, args, ready: /Ready to accept/ }),
    );
    t?.teardown(() => cluster.stop());
    return cluster;
  }

  /** A worker in this process, which is quick to start. */
  async addWorker(options: Partial<WorkerOptions> = {}): Promise<ServiceWorker> {
    const log = (message: string): void => void this.log.push(message);
    const worker = await ServiceWorker.start({
      redis: this.url,
      kernels: KERNELS,
      threads: 0,
      log,
      ...options,
    });
    this.#workers.push(worker);
    return worker;
  }

  /** `millrace worker`, with a short lease. Later flags take precedence. */
  async spawnWorker(flags: readonly string[] = [], env?: Record<string, string>): Promise<Child> {
    const usual = [
      '--redis',
      this.url,
      '--kernels',
      KERNELS,
      '--threads',
      '0',
      '--lease',
      '1500ms',
    ];
    const child = this.spawn(workerCommand(...usual, ...flags), env);
    await eventually(
      'the worker is ready',
      () => child.stderr.includes('Ready') || child.hasExited,
    );
    if (!child.stderr.includes('Ready')) throw new Error(child.stderr);
    return child;
  }

  spawn(args: readonly string[], env?: Record<string, string>): Child {
    const child = new Child(args, env);
    this.#children.push(child);
    return child;
  }

  async ask<T>(question: (redis: Redis) => Promise<T>): Promise<T> {
    const redis = new Redis(this.url, {
      retryStrategy: null,
      maintNotifications: 'disabled',
      disconnectTimeout: 0,
    });
    try {
      return await question(redis);
    } finally {
      redis.disconnect();
    }
  }

  /** All but those that say that workers are there. */
  async jobKeys(): Promise<string[]> {
    const keys = await this.ask((redis) => redis.keys('*'));
    return keys.filter((key) => !/^millrace:(fleet|splits:meta|splits:stalled-check)$/.test(key));
  }

  async stop(): Promise<void> {
    await Promise.all(this.#children.map((child) => child.kill()));
    await Promise.all(this.#workers.map((worker) => worker.drain()));
    await this.server.stop();
  }
}

type Settings = (ports: readonly number[], folder: string) => string[];
