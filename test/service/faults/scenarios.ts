import { fileURLToPath } from 'node:url';
import type { ExecutionContext } from 'ava';
import { Cluster, eventually, gate, type Child } from '../support.ts';
import type { Task } from './consumer.ts';

const CONSUMER = fileURLToPath(new URL('consumer.js', import.meta.url));

export const COUNT = 600;

/** A server and two worker processes. One element is held up until the fault has struck. */
export async function stage(t: ExecutionContext, settings: readonly string[] = []) {
  const cluster = await Cluster.start(t, () => [...settings]);
  const workers = await Promise.all([
    cluster.spawnWorker(),
    cluster.spawnWorker(['--threads', '1']),
  ]);
  const held = gate(t, 300);
  return {
    cluster,
    held,
    /** The worker that is the `count`th to get the element. */
    holder: async (count = 1): Promise<Child> => {
      const pid = await held.reached(count);
      return workers.find((worker) => worker.pid === pid)!;
    },
    start: (task: Omit<Task, 'count' | 'gate'>): Child =>
      cluster.spawn([CONSUMER, JSON.stringify({ ...task, count: COUNT, gate: held.args })]),
  };
}

export type Stage = Awaited<ReturnType<typeof stage>>;

export interface Fault {
  readonly settings?: readonly string[];
  strike(scene: Stage): Promise<void>;
}

async function restartBroker({ cluster, held }: Stage): Promise<void> {
  await held.reached();
  await cluster.server.restart();
  // The split has been given out anew.
  await held.reached(2);
  held.open();
}

export const FAULTS: Record<string, Fault> = {
  'a worker is killed': {
    async strike({ holder, held }) {
      await (await holder()).kill();
      held.open();
    },
  },
  'a worker is frozen, and woken while its successor is at the same element': {
    async strike({ holder, held }) {
      const worker = await holder();
      worker.signal('SIGSTOP');
      await held.reached(2);
      held.open();
      worker.signal('SIGCONT');
    },
  },
  'the broker is killed, and comes back from its log': {
    settings: ['--appendonly', 'yes'],
    strike: restartBroker,
  },
  'the broker is restarted empty': { strike: restartBroker },
  'every worker is killed, and a new one comes': {
    async strike({ cluster, holder, held }) {
      await (await holder()).kill();
      await (await holder(2)).kill();
      await eventually(
        'the fleet is empty',
        async () => !(await cluster.ask((redis) => redis.exists('millrace:fleet'))),
      );
      held.open();
      await cluster.spawnWorker();
    },
  },
};
