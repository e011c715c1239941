export { CheckpointStore, type CheckpointStoreOptions } from './checkpoint/store.ts';
export { Dataset } from './dataset.ts';
export type { Batch, Batched, ElementFn, Rebatched, Slice } from './element-types.ts';
export type { DatasetIterator } from './engine/iterator.ts';
export type { IteratorOptions } from './engine/pass.ts';
export { closePool, configurePool, type PoolOptions } from './engine/pool/shared-pool.ts';
export type { ShardOptions, ShardPolicy } from './engine/sharding/options.ts';
export { MillraceError, type ErrorCode, type ErrorSource } from './errors.ts';
export type { CallOptions } from './graph/call.ts';
export type { Context } from './graph/context.ts';
export { Graph, type Edge, type GraphNode } from './graph/core/graph.ts';
export type { Cardinality } from './graph/operator.ts';
export type { CacheOptions } from './io/cache/node.ts';
export type { ListFilesOptions } from './io/file-list.ts';
export type { WriteFormat } from './io/written/formats.ts';
export type { LoadOptions } from './io/written/node.ts';
export { inline } from './kernels/inline.ts';
export { kernel, type Kernel, type KernelOptions } from './kernels/kernel.ts';
export type {
  BatchOptions,
  BucketOptions,
  ChooseOptions,
  GeneratorOptions,
  GroupOptions,
  IgnoreErrorsOptions,
  InterleaveOptions,
  MapOptions,
  PackedRow,
  PackOptions,
  PaddedBatchOptions,
  RangeOptions,
  SampleFromOptions,
  ShuffleOptions,
  WindowOptions,
} from './operators/index.ts';
export type { Seed } from './random/seeds.ts';
export { readCsv, type CsvColumns, type ReadCsvOptions } from './readers/csv.ts';
export { readArrow, type ReadArrowOptions } from './readers/arrow.ts';
export type { Files } from './readers/files.ts';
export { readFixedLength, type ReadFixedLengthOptions } from './readers/fixed-length.ts';
export { readJsonLines, type ReadJsonLinesOptions } from './readers/json-lines.ts';
export { readLines, type ReadLinesOptions } from './readers/lines.ts';
export { readTFRecords, type ReadTFRecordsOptions } from './readers/tfrecords.ts';
export { readNpy, type NpyRow, type ReadNpyOptions } from './readers/npy.ts';
export {
  readWebDataset,
  type ReadWebDatasetOptions,
  type WebDatasetSample,
} from './readers/webdataset.ts';
export { readParquet, type ReadParquetOptions } from './readers/parquet.ts';
export type { DeserializeOptions, SerializeOptions } from './serialization/index.ts';
export type { Histogram, NodeStats, Stats, Venue } from './stats/types.ts';
export type { DType, NumericDType, Scalar, TensorData } from './tensor/dtypes.ts';
export type { ElementSpec, TensorSpec } from './tensor/spec.ts';
export { Tensor, type Nested } from './tensor/tensor.ts';
export type { WriteOptions, WriteProgress, WriteResult } from './write.ts';
