// A program that leaves an endless pass over a file, with a kernel in the pool, and never closes it.
import * as tf from '@tensorflow/tfjs';
import { inline, readLines } from '../../src/index.ts';
import { toTfjs } from '../../src/interop/index.ts';

const batches = readLines(process.argv[2])
  .repeat()
  .map(inline((line: string) => ({ xs: [Number(line)], ys: [1] })))
  .batch(4);
const model = tf.sequential({ layers: [tf.layers.dense({ inputShape: [1], units: 1 })] });
model.compile({ optimizer: 'sgd', loss: 'meanSquaredError' });
const data = toTfjs(batches, { threads: 1 });
await model.fitDataset(data, { epochs: 2, batchesPerEpoch: 3, verbose: 0 });
console.log(data.pass.position);
