import { Dataset } from 'millrace';
import { runExample, type Job } from '../support/run.ts';
import { photos } from '../support/samples.ts';
import { describe } from './kernels.ts';

async function main({ input, output }: Job): Promise<void> {
  // As `cwd`, the folder's name is never read as a pattern.
  const { elements } = await Dataset.listFiles('**/*.[jJ][pP]{,[eE]}[gG]', { cwd: input })
    .map(describe)
    // What is dropped here goes to rejects.jsonl, with its cause.
    .ignoreErrors({ onError: (error) => console.error(`Rejected: ${error.message}`) })
    // A kill costs at most the shard in hand.
    .write(output, { format: 'jsonl', shardSize: 1000 });
  console.log(`The output has the results of ${elements} photos.`);
}

await runExample({ name: 'inference', sample: photos }, main);
