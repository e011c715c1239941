import { CheckpointStore, readTFRecords, type Tensor } from 'millrace';
import { parseExample } from 'millrace/tensorflow';
import { runExample, type Job } from '../support/run.ts';
import { records } from '../support/samples.ts';

const EPOCHS = 2;
const SAVE_EVERY = 4;

const parse = parseExample({
  x: { dtype: 'float32', shape: [64] },
  label: { dtype: 'int64', shape: [] },
});

/** Your training step goes here. */
function train(step: number, x: Tensor<'float32'>, label: Tensor<'int64'>): void {
  const sum = label.data.reduce((total, value) => total + value);
  console.log(`step ${step}: x is [${x.shape.join(', ')}], labels add up to ${sum}`);
}

async function main({ input, output, flags }: Job): Promise<void> {
  const steps = Number(flags.steps ?? Infinity);
  if (!(steps >= 1)) throw new Error('Give --steps a number from 1.');

  const batches = readTFRecords(input, { cycleLength: 4 })
    .shuffle(10_000, { seed: 1 })
    .repeat(EPOCHS)
    // Parsing a whole batch at once fills the tensors directly.
    .batch(256)
    .map(parse);

  const store = new CheckpointStore(output);
  const iterator = batches.iterator({ restore: await store.latest() });
  const start = iterator.position;
  for await (const { x, label } of iterator) {
    const step = iterator.position;
    train(step, x, label);
    // Save your model's weights here too, under the same step.
    if (step % SAVE_EVERY === 0) await store.save(iterator.save(), { step });
    if (step - start >= steps) break;
  }
  const step = iterator.position;
  if (step > start) await store.save(iterator.save(), { step });
  console.log(`The checkpoint is at step ${step}.`);
}

await runExample({ name: 'training', sample: records, flags: ['steps'] }, main);
