/** A run's figures, and the values that its output is checked by. */
export type Report = Readonly<Record<string, number>>;

export function readJob<Job>(): Job {
  return JSON.parse(process.argv[2]);
}

/** Figures that this platform cannot measure are left out. */
export function sendReport(report: Partial<Report>): void {
  console.log(JSON.stringify(report, (_, value) => (Number.isNaN(value) ? undefined : value)));
}
