import type * as tf from '@tensorflow/tfjs';
import type * as ort from 'onnxruntime-node';
import type { Tensor } from '../../src/index.ts';
import { toOnnx, toTfjs } from '../../src/interop/index.ts';
import { datasetOf, typeOf } from './equality.ts';

declare const model: tf.LayersModel;
declare const session: ort.InferenceSession;
declare const loaded: unknown;
declare const tensor: Tensor<'float32'>;

interface Named {
  readonly xs: { readonly a: Tensor; readonly b: number[][] };
  readonly ys: [Tensor<'int64'>, Tensor<'bool'>];
}

const named = toTfjs(datasetOf<Named>());
const [{ xs, ys }] = await named.toArray();
typeOf(xs).is<{ a: tf.Tensor; b: tf.Tensor }>();
typeOf(ys[1]).is<tf.Tensor>();
await model.fitDataset(named, { epochs: 1, validationData: named });
await model.evaluateDataset(named);
await model.fitDataset(toTfjs(datasetOf<unknown>()), { epochs: 1 });

typeOf(toOnnx({ image: tensor, ids: [1n] })).is<{ image: ort.Tensor; ids: ort.Tensor }>();
await session.run(toOnnx({ image: tensor }));
await session.run({ [session.inputNames[0]]: toOnnx(tensor) });
await session.run(toOnnx(loaded));
// @ts-expect-error A lone tensor has no name.
await session.run(toOnnx(tensor));
