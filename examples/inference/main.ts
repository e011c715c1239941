import { Dataset, type Tensor } from 'millrace';
import { toOnnx } from 'millrace/interop';
import { InferenceSession } from 'onnxruntime-node';
import { runExample, type Job } from '../support/run.ts';
import { photos } from '../support/samples.ts';
import { load } from './kernels.ts';
import { LABELS, model } from './model.ts';

interface Batch {
  readonly path: Tensor<'string'>;
  readonly image: Tensor<'float32'>;
}

/** One result for each photo of a batch. */
async function classify(session: InferenceSession, { path, image }: Batch): Promise<object[]> {
  const outputs = await session.run(toOnnx({ image }));
  const rowOf = (name: string, row: number): number[] => {
    const { data, dims } = outputs[name];
    return [...(data as Float32Array).subarray(row * dims[1], (row + 1) * dims[1])];
  };
  return path.data.map((path, row) => {
    const [red, green, blue] = rowOf('mean', row).map(Math.round);
    const scores = rowOf('scores', row);
    const score = Math.max(...scores);
    return { path, label: LABELS[scores.indexOf(score)], score, red, green, blue };
  });
}

async function main({ input, output }: Job): Promise<void> {
  const session = await InferenceSession.create(model);
  // As `cwd`, the folder's name is never read as a pattern.
  const { elements } = await Dataset.listFiles('**/*.[jJ][pP]{,[eE]}[gG]', { cwd: input })
    .map(load)
    // What is dropped here goes to rejects.jsonl, with its cause. A failure of the model stops the job.
    .ignoreErrors({ onError: (error) => console.error(`Rejected: ${error.message}`) })
    .batch(16)
    .flatMap((batch) => classify(session, batch))
    // A kill costs at most the shard in hand.
    .write(output, { format: 'jsonl', shardSize: 1000 });
  console.log(`The output has the results of ${elements} photos.`);
}

await runExample({ name: 'inference', sample: photos }, main);
