import { once } from 'node:events';
import { Option, type Command } from 'commander';
import { byteSize, duration, wholeNumber } from '../flags.ts';
import type { Terminal } from '../output/terminal.ts';

interface WorkerFlags {
  readonly redis: string;
  readonly kernels: string;
  readonly threads?: number;
  readonly slots?: number;
  readonly memoryBudget?: number;
  readonly lease?: number;
  readonly allowInline?: boolean;
}

export function addWorker(program: Command, terminal: Terminal): void {
  const redis = new Option('--redis <url>', 'the broker, as redis:// or rediss://');
  program
    .command('worker')
    .description('run the splits of distribute() and distributeWrite(), until SIGTERM')
    .addOption(redis.env('MILLRACE_REDIS').makeOptionMandatory())
    .requiredOption('--kernels <directory>', 'the only folder to load kernels from')
    .option('--threads <count>', 'the most pool threads to use; 0 for none', wholeNumber(0))
    .option('--slots <count>', 'how many splits to run at once', wholeNumber(1))
    .option('--memory-budget <size>', 'the most to read ahead in a split (default 64MiB)', byteSize)
    .option('--lease <time>', 'how long a silent worker keeps its splits (default 10s)', duration)
    .option('--allow-inline', 'also run inline() functions, which can do anything')
    .action(async ({ lease, ...flags }: WorkerFlags) => {
      const signal = terminal.trapSignals();
      const { ServiceWorker } = await import('../../service/worker/worker.ts');
      const log = (message: string): void => terminal.note(message);
      const worker = await ServiceWorker.start({ ...flags, leaseMs: lease, log });
      log(`Ready at ${worker.brokerName}. Threads: ${worker.threads}. Slots: ${worker.slots}.`);
      if (!signal.aborted) await once(signal, 'abort');
      log('Draining. A second signal ends it at once.');
      await worker.drain();
      await terminal.result({ drained: true }, () => []);
    });
}
