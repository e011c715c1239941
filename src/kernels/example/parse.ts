import { invalidArgument, MillraceError, show } from '../../errors.ts';
import type { Context } from '../../graph/context.ts';
import { withShortcuts } from '../../graph/shortcuts.ts';
import { exampleCountsOf, type ExampleCounts } from '../../stats/examples.ts';
import { isTensor } from '../../tensor/tensor.ts';
import { kernel } from '../kernel.ts';
import { FeatureMap } from './feature-map.ts';
import type { CheckedFeatures } from './features.ts';
import { PlainBatches } from './plain-batch.ts';
import { FEATURE_LISTS, FEATURES } from './schema.ts';
import { WireReader } from './wire-reader.ts';

type Call = Context<CheckedFeatures, { features: FeatureMap; plain: PlainBatches }>;

function parseAny(input: unknown, call: Call): Record<string, unknown> {
  const { features } = call.state;
  const isBatch = readAll(input, [features], exampleCountsOf(call));
  return features.take((column) => (isBatch ? column.takeRows() : column.takeRow()));
}

export const parse = kernel(
  import.meta.url,
  withShortcuts(parseAny, {
    ofBatch: (rows, call) => call.state.plain.parse(rows, exampleCountsOf(call)),
  }),
  {
    setup: (features: CheckedFeatures) => ({
      features: new FeatureMap(FEATURES, features),
      plain: new PlainBatches(features),
    }),
  },
);

export const parseSequence = kernel(
  import.meta.url,
  (input: unknown, call) => {
    const { context, sequence } = call.state;
    const isBatch = readAll(input, [context, sequence], exampleCountsOf(call));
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
/** The number of features and of values in each record of the batch that is being read. */
const seen: number[] = [];

/** Tells whether the input is a batch. */
function readAll(input: unknown, maps: readonly FeatureMap[], counts?: ExampleCounts): boolean {
  const isBatch = !(input instanceof Uint8Array);
  const records = isBatch ? recordsOf(input) : [input];
  let row = 0;
  try {
    for (; row < records.length; row++) {
      let [features, values] = [0, 0];
      for (const map of maps) {
        map.read(wire, records[row]);
        features += map.featuresSeen;
        values += map.valuesSeen;
      }
      seen[2 * row] = features;
      seen[2 * row + 1] = values;
    }
    // Only now, since a batch that fails may be tried again.
    for (let i = 0; counts !== undefined && i < records.length; i++) {
      counts.features.add(seen[2 * i]);
      counts.values.add(seen[2 * i + 1]);
    }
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
