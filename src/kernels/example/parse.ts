import { invalidArgument, MillraceError, show } from '../../errors.ts';
import { isTensor } from '../../tensor/tensor.ts';
import { kernel } from '../kernel.ts';
import { FeatureMap } from './feature-map.ts';
import type { CheckedFeatures } from './features.ts';
import { FEATURE_LISTS, FEATURES } from './schema.ts';
import { WireReader } from './wire-reader.ts';

export const parse = kernel(
  import.meta.url,
  (input: unknown, { state: features }) => {
    const isBatch = readAll(input, [features]);
    return features.take((column) => (isBatch ? column.takeRows() : column.takeRow()));
  },
  { setup: (features: CheckedFeatures) => new FeatureMap(FEATURES, features) },
);

export const parseSequence = kernel(
  import.meta.url,
  (input: unknown, { state: { context, sequence } }) => {
    const isBatch = readAll(input, [context, sequence]);
    return {
      context: context.take((column) => (isBatch ? column.takeRows() : column.takeRow())),
      sequence: sequence.take((column) => (isBatch ? column.takeSteps() : column.takeRows())),
    };
  },
  {
    setup: (features: { context: CheckedFeatures; sequence: CheckedFeatures }) => ({
      context: new FeatureMap(FEATURES, features.context),
      sequence: new FeatureMap(FEATURE_LISTS, features.sequence),
    }),
  },
);

const wire = new WireReader();

/** Tells whether the input is a batch. */
function readAll(input: unknown, maps: readonly FeatureMap[]): boolean {
  const isBatch = !(input instanceof Uint8Array);
  const records = isBatch ? recordsOf(input) : [input];
  let row = 0;
  try {
    for (; row < records.length; row++) for (const map of maps) map.read(wire, records[row]);
    return isBatch;
  } catch (error) {
    const name = maps.find((map) => map.culprit !== undefined)?.culprit;
    for (const map of maps) map.reset();
    if (!(error instanceof MillraceError)) throw error;
    const feature = name === undefined ? '' : `the feature "${name}" of `;
    const record = isBatch ? `record ${row} of the batch` : 'the record';
    throw new MillraceError(error.code, `Cannot parse ${feature}${record}: ${error.message}`);
  } finally {
    wire.close();
  }
}

function recordsOf(batch: unknown): readonly Uint8Array[] {
  const records = isTensor(batch) && batch.shape.length === 1 ? batch.data : batch;
  if (Array.isArray(records) && records.every((record) => record instanceof Uint8Array)) {
    return records;
  }
  throw invalidArgument(
    `Examples are parsed from bytes or from a batch of bytes, but got ${show(batch)}.`,
  );
}
