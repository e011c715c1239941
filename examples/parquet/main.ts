import { readCsv, type ReadCsvOptions } from 'millrace';
import { runExample, type Job } from '../support/run.ts';
import { orders } from '../support/samples.ts';

const SAMPLE_OPTIONS: ReadCsvOptions = {
  // As a number, the postcode 00501 would lose its zeros.
  columns: { id: 'int64', postcode: 'string', city: 'string', price: 'float64', paid: 'bool' },
};

async function main({ input, isSample, output, flags }: Job): Promise<void> {
  const options: ReadCsvOptions = {
    ...(isSample && SAMPLE_OPTIONS),
    ...JSON.parse(flags.csv ?? '{}'),
  };
  const { elements } = await readCsv(input, options).write(output, {
    format: 'parquet',
    shardSize: 100_000,
  });
  console.log(`The output has ${elements} rows.`);
}

await runExample({ name: 'parquet', sample: orders, flags: ['csv'] }, main);
