import * as tf from '@tensorflow/tfjs';

/** A classifier from 64 floats to 10 labels. Its optimiser has no state, so weights are all to save. */
export function createModel(weights?: readonly Float32Array[]): tf.LayersModel {
  const kernelInitializer = tf.initializers.glorotUniform({ seed: 1 });
  const model = tf.sequential({
    layers: [
      tf.layers.dense({ inputShape: [64], units: 32, activation: 'relu', kernelInitializer }),
      tf.layers.dense({ units: 10, activation: 'softmax', kernelInitializer }),
    ],
  });
  model.compile({ optimizer: tf.train.sgd(0.5), loss: 'sparseCategoricalCrossentropy' });
  if (weights !== undefined) {
    tf.tidy(() =>
      model.setWeights(model.getWeights().map(({ shape }, at) => tf.tensor(weights[at], shape))),
    );
  }
  return model;
}

export function weightsOf(model: tf.LayersModel): Float32Array[] {
  return model.getWeights().map((tensor) => tensor.dataSync<'float32'>());
}
