import { invalidArgument } from '../../errors.ts';
import { repeat, take } from '../../operators/index.ts';
import { checkSameTypes, holdsReader, isReader, type Step } from '../program/routine.ts';
import { filterDataset, interleaveDataset, mapDataset } from './calling.ts';
import { Handle, type DatasetOp, type Site, type Slot } from './handle.ts';
import { readerDataset } from './readers.ts';
import { rangeDataset, tensorDataset, tensorSliceDataset } from './sources.ts';
import * as transforms from './transforms.ts';

const DATASET_OPS: Readonly<Record<string, DatasetOp>> = {
  RangeDataset: rangeDataset,
  TensorDataset: tensorDataset,
  TensorSliceDataset: tensorSliceDataset,
  TextLineDataset: readerDataset,
  TFRecordDataset: readerDataset,
  MapDataset: mapDataset,
  ParallelMapDatasetV2: mapDataset,
  FilterDataset: filterDataset,
  FlatMapDataset: interleaveDataset,
  InterleaveDataset: interleaveDataset,
  ParallelInterleaveDatasetV4: interleaveDataset,
  BatchDatasetV2: transforms.batchDataset,
  UnbatchDataset: transforms.unbatchDataset,
  ShuffleDatasetV3: transforms.shuffleDataset,
  RepeatDataset: transforms.counting(repeat),
  TakeDataset: transforms.counting(take),
  SkipDataset: transforms.skipDataset,
  ShardDataset: transforms.shardDataset,
  ZipDataset: transforms.zipDataset,
  ConcatenateDataset: transforms.concatenateDataset,
  PrefetchDataset: transforms.prefetchDataset,
  CacheDatasetV2: transforms.cacheDataset,
  OptionsDataset: transforms.sameDataset,
  RewriteDataset: transforms.sameDataset,
};

export function buildDataset(inputs: readonly Slot[], step: Step, site: Site): Handle {
  const { op, callee } = step;
  const { node, components } = DATASET_OPS[op](inputs, step, site);
  if (components.length === 0) throw invalidArgument('its elements have no components.');
  if (step.components) checkSameTypes('it yields', components, step.components);
  const readsFiles =
    isReader(op) ||
    inputs.some((input) => input instanceof Handle && input.readsFiles) ||
    (callee !== undefined && holdsReader(site.functions[callee], site.functions));
  return new Handle(node, components, readsFiles);
}
