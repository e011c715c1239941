import { invalidArgument, show } from '../../errors.ts';
import type { Context } from '../../graph/context.ts';
import { formatShape, sizeOf } from '../../tensor/nested.ts';
import { isRecord, type Fields } from '../../tensor/structure.ts';
import { kernel } from '../kernel.ts';
import { flattenField, toExample } from './encode.ts';
import type { CheckedFeatures } from './features.ts';

export const encode = kernel(
  import.meta.url,
  (record: object, { args: features }: Context<CheckedFeatures>) => {
    if (!isRecord(record)) {
      throw invalidArgument(`An Example is made of a record of features, but got ${show(record)}.`);
    }
    checkSizes(record, features);
    return toExample(record, (name) =>
      Object.hasOwn(features, name) ? features[name].dtype : undefined,
    );
  },
);

/** Refuses what `parseExample` would refuse under the same features. */
function checkSizes(record: Fields, features: CheckedFeatures): void {
  for (const [name, { shape, default: fallback }] of Object.entries(features)) {
    if (shape === undefined) continue;
    if (Object.hasOwn(record, name)) {
      const { length } = flattenField(name, record[name]).values;
      if (length === sizeOf(shape)) continue;
      throw invalidArgument(
        `The field "${name}" has the length ${length}, ` +
          `but its shape ${formatShape(shape)} holds ${sizeOf(shape)}.`,
      );
    }
    if (fallback === undefined) {
      throw invalidArgument(`The field "${name}" is absent, and its feature has no default.`);
    }
  }
}
