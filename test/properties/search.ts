/** Set the variables to search further than a test run has time for. */
export const search = (runs: number) => ({
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: Number(process.env.PROPERTY_RUNS ?? runs),
  includeErrorInReport: true,
});
