import { readJsonLines } from 'millrace';
import { runExample, type Job } from '../support/run.ts';
import { documents } from '../support/samples.ts';
import { END_OF_TEXT, tokenize } from './kernels.ts';

async function main({ input, output }: Job): Promise<void> {
  const { elements } = await readJsonLines<{ text: string }>(input)
    .map(tokenize)
    .pack({ length: 1024, padValue: END_OF_TEXT })
    .write(output, { format: 'parquet' });
  console.log(`The output has ${elements} rows of 1,024 ids.`);
}

await runExample({ name: 'tokens', sample: documents }, main);
