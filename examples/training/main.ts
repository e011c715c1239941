import { deserialize, serialize } from 'node:v8';
import { CheckpointStore, readTFRecords, Tensor } from 'millrace';
import { toTfjs } from 'millrace/interop';
import { parseExample } from 'millrace/tensorflow';
import { runExample, type Job } from '../support/run.ts';
import { records } from '../support/samples.ts';
import { createModel, weightsOf } from './model.ts';

const EPOCHS = 2;
const SAVE_EVERY = 4;

const parse = parseExample({
  x: { dtype: 'float32', shape: [64] },
  label: { dtype: 'int64', shape: [] },
});

/** One file holds both, so no kill can leave the weights at another step than the data. */
interface Saved {
  readonly weights?: Float32Array[];
  readonly restore?: Uint8Array;
}

async function main({ input, output, flags }: Job): Promise<void> {
  const steps = Number(flags.steps ?? Infinity);
  if (!(steps >= 1)) throw new Error('Give --steps a number from 1.');

  const batches = readTFRecords(input, { cycleLength: 4 })
    .shuffle(10_000, { seed: 1 })
    .repeat(EPOCHS)
    // Parsing a whole batch at once fills the tensors directly.
    .batch(256)
    .map(parse)
    // tfjs's sparse loss takes its labels as floats.
    .map(({ x, label }) => ({ xs: x, ys: Tensor.from(label.data, 'float32') }));

  const store = new CheckpointStore(output);
  const latest = await store.latest();
  const { weights, restore }: Saved = latest ? deserialize(latest) : {};
  const model = createModel(weights);
  await using data = toTfjs(batches, { restore });
  const start = data.pass.position;

  function save(): Promise<void> {
    const saved: Saved = { weights: weightsOf(model), restore: data.pass.save() };
    return store.save(serialize(saved), { step: data.pass.position });
  }

  await model.fitDataset(data, {
    // The pipeline repeats by itself, so its position counts the steps of all epochs.
    epochs: 1,
    verbose: 0,
    callbacks: {
      async onBatchEnd(_, logs) {
        const step = data.pass.position;
        console.log(`step ${step}: ${logs!.size} records, loss ${logs!.loss.toFixed(4)}`);
        if (step % SAVE_EVERY === 0) await save();
        if (step - start >= steps) model.stopTraining = true;
      },
    },
  });
  if (data.pass.position > start) await save();
  console.log(`The checkpoint is at step ${data.pass.position}.`);
}

await runExample({ name: 'training', sample: records, flags: ['steps'] }, main);
