import type { Tensor } from '../../src/index.ts';
import { tokenize } from '../../src/kernels/text/index.ts';
import {
  encodeExample,
  parseExample,
  parseSequenceExample,
  type Ragged,
} from '../../src/tensorflow/index.ts';
import { datasetOf, elementOf } from './equality.ts';

const records = datasetOf<Buffer>();
const features = { id: { dtype: 'int64', shape: [] }, tags: { dtype: 'string' } } as const;

const parse = parseExample({ id: { dtype: 'int64', shape: [] }, tags: { dtype: 'string' } });
type Row = { id: Tensor<'int64'>; tags: Tensor<'string'> };
type Rows = { id: Tensor<'int64'>; tags: Ragged<'string'> };
elementOf(records.map(parse)).is<Row>();
elementOf(records.batch(2).map(parse)).is<Rows>();
elementOf(records.batch(2, { collate: false }).map(parseExample(features))).is<Rows>();

elementOf(records.map(parseSequenceExample({ context: features, sequence: features }))).is<{
  context: Row;
  sequence: Rows;
}>();

// @ts-expect-error An Example has no int32.
parseExample({ id: { dtype: 'int32' } });
// @ts-expect-error The default is of another type.
parseExample({ id: { dtype: 'int64', default: 'none' } });
// @ts-expect-error Lines are not records.
datasetOf<string>().map(parse);

elementOf(records.map(parse).map(encodeExample.with(features))).is<Buffer>();
elementOf(records.map(tokenize({ buckets: 9 })).paddedBatch(2)).is<Tensor<'int32'>>();
// @ts-expect-error It takes one or the other.
tokenize({ buckets: 9, vocabulary: 'words.txt' });
