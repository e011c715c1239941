import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import test, { type TestFn } from 'ava';

export const HOST = '127.0.0.1';

/** Where `.ci/install-servers` puts them. */
const INSTALLED = fileURLToPath(new URL('../../../.cache/servers/bin', import.meta.url));

const START_MS = 60_000;
const POLL_MS = 20;
const KEPT_OUTPUT = 4000;

/** The path of the first of these programs that is installed. */
export function findProgram(...names: string[]): string | undefined {
  const folders = [INSTALLED, ...(process.env.PATH ?? '').split(delimiter)];
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/**
 * AVA's `test`, for tests and hooks that need one of these programs. Without it they are skipped,
 * with the reason in their titles. Under MILLRACE_REQUIRE_SERVERS that is a failure.
 */
export function testNeeding(...names: string[]): TestFn {
  if (findProgram(...names) !== undefined) return test;
  const reason = `needs ${names.join(' or ')}: run .ci/install-servers`;
  if (process.env.MILLRACE_REQUIRE_SERVERS) throw new Error(`This test file ${reason}.`);
  const skip = (title: string): void => test.skip(`${title} (${reason})`, () => undefined);
  const hook = Object.assign(() => undefined, { always: () => undefined });
  const hooks = { before: hook, after: hook, beforeEach: hook, afterEach: hook };
  const serial = Object.assign(skip, hooks);
  return Object.assign(serial, { serial }) as unknown as TestFn;
}

/** Different ports that nothing listens on. */
export async function freePorts(count: number): Promise<number[]> {
  const holders = Array.from({ length: count }, () => createServer().listen(0, HOST));
  await Promise.all(holders.map((holder) => once(holder, 'listening')));
  const ports = holders.map((holder) => (holder.address() as AddressInfo).port);
  await Promise.all(holders.map((holder) => once(holder.close(), 'close')));
  return ports;
}

export interface Launch {
  /** Its names, in order of preference. */
  readonly program: readonly string[];
  /** How many ports it needs. The default is 1. */
  readonly ports?: number;
  /** They must bind it to `HOST`. */
  readonly args: (ports: readonly number[], folder: string) => string[];
  /** What it prints once it serves. By default it serves once its first port takes a connection. */
  readonly ready?: RegExp;
}

/** A server program with ports and a folder of its own. It does not outlive this process. */
export class Server {
  readonly ports: readonly number[];
  readonly folder = mkdtempSync(join(tmpdir(), 'millrace-server-'));
  readonly #launch: Launch;
  #child: ChildProcess | undefined;

  private constructor(launch: Launch, ports: readonly number[]) {
    this.#launch = launch;
    this.ports = ports;
    process.once('exit', this.#remove);
  }

  static async start(launch: Launch): Promise<Server> {
    const server = new Server(launch, await freePorts(launch.ports ?? 1));
    await server.restart();
    return server;
  }

  get port(): number {
    return this.ports[0];
  }

  /** Starts it with the same ports and folder, after killing it if it runs. */
  async restart(): Promise<void> {
    await this.kill();
    const { program, args, ready } = this.#launch;
    const child = (this.#child = spawn(findProgram(...program)!, args(this.ports, this.folder), {
      cwd: this.folder,
      stdio: ['ignore', 'pipe', 'pipe'],
    }));
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text: Buffer) => (output = output.slice(-KEPT_OUTPUT) + text.toString()));
    }
    const deadline = Date.now() + START_MS;
    while (!(ready?.test(output) ?? (await takesConnections(this.port)))) {
      if (hasEnded(child) || Date.now() > deadline) {
        await this.kill();
        throw new Error(`${program[0]} did not start:\n${output}`);
      }
      await sleep(POLL_MS);
    }
  }

  /** For freezing and waking it. */
  signal(name: NodeJS.Signals): void {
    this.#child?.kill(name);
  }

  /** Ends it at once, as a crash would, and keeps its folder. */
  async kill(): Promise<void> {
    const child = this.#child;
    if (child === undefined || hasEnded(child)) return;
    child.kill('SIGKILL');
    await once(child, 'exit');
  }

  async stop(): Promise<void> {
    await this.kill();
    process.off('exit', this.#remove);
    this.#remove();
  }

  readonly #remove = (): void => {
    this.#child?.kill('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  };
}

const hasEnded = ({ exitCode, signalCode }: ChildProcess): boolean =>
  exitCode !== null || signalCode !== null;

async function takesConnections(port: number): Promise<boolean> {
  const socket = connect(port, HOST);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
