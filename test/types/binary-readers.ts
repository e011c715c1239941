import {
  readFixedLength,
  readNpy,
  readWebDataset,
  type NpyRow,
  type Tensor,
} from '../../src/index.ts';
import { elementOf } from './equality.ts';

elementOf(readFixedLength('a.bin', { recordBytes: 4 })).is<Buffer>();
elementOf(readNpy('a.npy')).is<NpyRow>();
elementOf(readNpy<Tensor<'uint8'>>('a.npy').batch(2)).is<Tensor<'uint8'>>();
elementOf(readWebDataset('a.tar').map((sample) => sample.__key__)).is<string>();
elementOf(readWebDataset('a.tar').map((sample) => sample.jpg)).is<Buffer>();
elementOf(
  readWebDataset<'jpg'>('a.tar')
    .batch(2)
    .map((batch) => batch.jpg),
).is<Tensor<'bytes'>>();
elementOf(
  readWebDataset('a.tar')
    .batch(2)
    .map((batch) => batch.jpg),
).is<Tensor<'bytes'>>();
elementOf(
  readWebDataset('a.tar')
    .batch(2)
    .map((batch) => batch.__key__),
).is<Tensor<'string'>>();
