import { runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import { median } from '../harness/statistics.ts';
import { SUBJECTS } from './subjects.ts';

const UNMEASURED = new URL('../contenders/unmeasured.js', import.meta.url);

export const statistics: Workload = {
  title: 'what statistics cost',
  async run(settings, scratch) {
    const names = ['B', 'E1'] as const;
    const contenders: Contender[] = [];
    for (const name of names) {
      const subject = await SUBJECTS[name](settings, scratch);
      contenders.push(
        { name: `${name}: **millrace**`, run: subject },
        {
          name: `${name}: without statistics`,
          run: () => subject({ NODE_OPTIONS: `--import ${UNMEASURED.href}` }),
        },
      );
    }
    const results = await runRounds(contenders, settings);
    return {
      columns: { rate: 'Elements/s', cpuEach: 'CPU µs each' },
      results,
      targets: names.map((name, i) => {
        const [measured, bare] = [results[2 * i].runs, results[2 * i + 1].runs];
        // The difference is below the machine's drift, so each run is set against its neighbour.
        const losses = measured.map(({ rate }, round) => 100 * (1 - rate / bare[round].rate));
        return { name: `Rate lost in ${name}`, measured: median(losses), goal: ['under', 3, '%'] };
      }),
    };
  },
};

export const eventLoop: Workload = {
  title: "the host's event loop",
  async run(settings, scratch) {
    const contenders: Contender[] = [];
    for (const name of ['A', 'B', 'E1'] as const) {
      const subject = await SUBJECTS[name](settings, scratch);
      contenders.push({ name, run: () => subject({ WATCH_EVENT_LOOP: '1' }) });
    }
    const results = await runRounds(contenders, settings);
    return {
      columns: { loopP99: 'Delay at 99%, ms', loopMax: 'Longest, ms', rate: 'Elements/s' },
      results,
      targets: results.map(({ name, medians }) => ({
        name: `Delay at 99% in ${name}`,
        measured: medians.loopP99,
        goal: ['under', 20, ' ms'],
      })),
    };
  },
};
