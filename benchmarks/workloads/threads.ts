import { runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import type { Target } from '../harness/table.ts';
import { allowedCores } from '../harness/usage.ts';
import { SUBJECTS } from './subjects.ts';

const NAMES = ['A', 'B', 'C', 'D'] as const;

export const threads: Workload = {
  title: 'two threads against one',
  async run(settings, scratch) {
    // Beside one pool thread, the calling thread and the collector have a core to themselves.
    const cores = allowedCores();
    const setups = {
      'two threads': { MILLRACE_THREADS: '2' },
      'one thread': { MILLRACE_THREADS: '1' },
      ...(cores.length >= 2 && {
        'two cores': { MILLRACE_THREADS: '2', CORES: cores.slice(0, 2).join() },
        'one core': { MILLRACE_THREADS: '1', CORES: String(cores[0]) },
      }),
    };
    const contenders: Contender[] = [];
    for (const name of NAMES) {
      const subject = await SUBJECTS[name](settings, scratch);
      for (const [setup, environment] of Object.entries(setups)) {
        contenders.push({ name: `${name}: ${setup}`, run: () => subject(environment) });
      }
    }
    const results = await runRounds(contenders, settings);
    const rateOf = (contender: string): number =>
      results.find(({ name }) => name === contender)?.medians.rate ?? NaN;
    const gain = (name: string, unit: 'thread' | 'core'): Target => ({
      name: `Two ${unit}s against one in ${name}`,
      measured: rateOf(`${name}: two ${unit}s`) / rateOf(`${name}: one ${unit}`),
      goal: ['at least', 1.7, 'x'],
    });
    return {
      note: 'In the rows for cores, `taskset` confines the whole process, with a pool thread for each.',
      columns: { rate: 'Elements/s', cpuEach: 'CPU µs each', mainPercent: 'Calling thread, %' },
      results,
      targets: NAMES.flatMap((name) => [gain(name, 'thread'), gain(name, 'core')]),
    };
  },
};
