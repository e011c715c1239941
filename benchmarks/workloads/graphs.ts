import type { Job } from '../contenders/graphs.ts';
import type { Job as ChainJob } from '../contenders/map-chain.ts';
import { GENERATORS } from '../data/graphs.ts';
import type { Report } from '../harness/job.ts';
import { runNode } from '../harness/process.ts';
import { runRounds, type Contender, type Result } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import { formatNumber, type Target } from '../harness/table.ts';

const SMALL = 10_000;
const LARGE = 100_000;
const CHAIN: ChainJob = { maps: 10_000, elements: 10 };

const COLUMNS = {
  totalMs: 'Total',
  buildMs: 'Build',
  sortMs: 'Sort',
  validateMs: 'Validate',
  coldMs: 'Cold',
  rewriteMs: 'Rewrite',
  roundTripMs: 'Round trip',
  runMs: 'Run',
};

const chain: Contender = {
  name: `${formatNumber(CHAIN.maps)} \`map\`s`,
  async run() {
    const report = await runNode<ChainJob>('map-chain', CHAIN);
    return { ...report, totalMs: report.buildMs + report.runMs };
  },
};

function rowFor({ name, medians, runs }: Result, size: number): Result {
  const pick = (report: Report): Report =>
    Object.fromEntries(Object.keys(COLUMNS).map((key) => [key, report[`${key} ${size}`]]));
  return { name: `${name}: ${formatNumber(size)}`, medians: pick(medians), runs: runs.map(pick) };
}

function targetsFor({ name, medians }: Result): Target[] {
  const [small, large] = [SMALL, LARGE].map((size) => medians[`totalMs ${size}`]);
  return [
    {
      name: `${name}: cold at ${formatNumber(LARGE)}`,
      measured: medians[`coldMs ${LARGE}`],
      goal: ['under', 1000, ' ms'],
    },
    { name: `${name}: ten times the nodes`, measured: large / small, goal: ['at most', 15, 'x'] },
  ];
}

export const graphs: Workload = {
  title: 'large graphs',
  async run(settings) {
    const generators = Object.keys(GENERATORS).map((generator): Contender => ({
      name: generator,
      run: () => runNode<Job>('graphs', { generator, small: SMALL, large: LARGE }),
    }));
    const [chained, ...generated] = await runRounds([chain, ...generators], settings);
    return {
      note:
        'Milliseconds of CPU time, on all threads. Total is building, sorting and validating nodes ' +
        'that exist, in warm code. Cold is the same in a new process, with generating the nodes. ' +
        'Rewrite bypasses the identity nodes. It and the round trip run once for each size in a ' +
        `process, so they include compiling. The chain runs ${CHAIN.elements} elements, and starts ` +
        'the threads. Results are checked.',
      columns: COLUMNS,
      results: [
        ...generated.flatMap((result) => [rowFor(result, SMALL), rowFor(result, LARGE)]),
        chained,
      ],
      targets: generated.flatMap(targetsFor),
    };
  },
};
