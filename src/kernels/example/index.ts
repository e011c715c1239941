import type { Context } from '../../graph/context.ts';
import { checkOptionNames } from '../../graph/params.ts';
import { encode } from './encode-kernel.ts';
import { checkFeatures, type Features } from './features.ts';
import { parse, parseSequence } from './parse.ts';
import type { ExampleParser, SequenceExampleParser } from './results.ts';

/**
 * Makes a kernel from a serialized `tf.train.Example`, or a batch of them, to tensors by name.
 * It is quickest after `batch`.
 */
export function parseExample<const F extends Features>(features: F): ExampleParser<F> {
  return parse.with(checkFeatures(features)) as unknown as ExampleParser<F>;
}

/**
 * Makes a kernel from a serialized `tf.train.SequenceExample`, or a batch of them, to
 * `{ context, sequence }`. Each feature of `sequence` describes one step.
 */
export function parseSequenceExample<
  const C extends Features = {},
  const S extends Features = {},
>(features: { readonly context?: C; readonly sequence?: S }): SequenceExampleParser<C, S> {
  checkOptionNames(features, ['context', 'sequence']);
  const { context = {}, sequence = {} } = features;
  return parseSequence.with({
    context: checkFeatures(context, 'context'),
    sequence: checkFeatures(sequence, 'sequence'),
  }) as unknown as SequenceExampleParser<C, S>;
}

export interface ExampleEncoder {
  (record: object, context?: Context): Buffer;
  /** The same kernel, with dtypes and shapes for some of the fields, as `parseExample` takes them. */
  with(features: Features): ExampleEncoder;
}

/**
 * A kernel from a record to a serialized `tf.train.Example`. Numbers become floats, bigints and
 * booleans int64s, and strings and bytes become bytes. A tensor or typed array goes by its dtype.
 */
export const encodeExample: ExampleEncoder = encoderOf({});

function encoderOf(features: Features): ExampleEncoder {
  return Object.assign(encode.with(checkFeatures(features)), { with: encoderOf });
}
