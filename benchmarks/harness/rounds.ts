import type { Report } from './job.ts';
import type { Settings } from './settings.ts';
import { median } from './statistics.ts';

export interface Contender {
  readonly name: string;
  /** For a slow peer that is too far behind for noise to matter. */
  readonly runsOnce?: boolean;
  /** Rejects if the output is wrong. */
  run(): Promise<Report>;
}

/** A contender that `--only` leaves out keeps its place, with no runs and no medians. */
export interface Result {
  readonly name: string;
  readonly medians: Report;
  readonly runs: readonly Report[];
}

/** Takes turns, in reverse every other round, so that a drift in the machine's speed favours nobody. */
export async function runRounds(
  contenders: readonly Contender[],
  { rounds, only }: Settings,
): Promise<Result[]> {
  const entries = contenders.map((contender) => ({ contender, runs: [] as Report[] }));
  const chosen = entries.filter(({ contender }) =>
    contender.name.toLowerCase().includes(only.toLowerCase()),
  );
  for (let round = 0; round < rounds; round++) {
    for (const { contender, runs } of round % 2 === 0 ? chosen : chosen.toReversed()) {
      if (contender.runsOnce && round > 0) continue;
      console.error(`  round ${round + 1} of ${rounds}: ${contender.name}`);
      runs.push(await contender.run());
    }
  }
  return entries.map(({ contender, runs }) => ({
    name: contender.name,
    medians: mediansOf(runs),
    runs,
  }));
}

export function mediansOf(runs: readonly Report[]): Report {
  return Object.fromEntries(
    Object.keys(runs[0] ?? {}).map((key) => [key, median(runs.map((run) => run[key]))]),
  );
}

/** Passes the report on if it has the expected values. */
export function checked(report: Report, expected: Report, tolerances: Report = {}): Report {
  for (const [key, value] of Object.entries(expected)) {
    if (!(Math.abs(report[key] - value) <= (tolerances[key] ?? 0))) {
      throw new Error(`Wrong output: ${key} is ${report[key]}, and should be ${value}.`);
    }
  }
  return report;
}
