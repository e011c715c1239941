import type { ValueType } from './routine.ts';

/**
 * `T` is one type that the op `allows`, and `shape` is int32 or int64. The rest are runs of inputs:
 * one for each type in the attr of that name, or `N` datasets.
 */
export type Operand = ValueType | 'T' | 'shape' | 'Targuments' | 'Toutput_types' | 'N';

export interface Signature {
  readonly inputs: readonly Operand[];
  /** Defaults to any type. */
  readonly allows?: readonly ValueType[];
  /** The name of its one output, and that output's type or the attr that gives it. */
  readonly output?: readonly [name: string, type: ValueType | 'T' | 'DstT' | 'dtype'];
  /** The attr that names its function. */
  readonly calls?: string;
  /** Its boolean attrs, with their defaults. */
  readonly flags?: Readonly<Record<string, boolean>>;
}

const FLOATS: ValueType[] = ['float32', 'float64'];
const SIGNED: ValueType[] = [...FLOATS, 'int8', 'int16', 'int32', 'int64'];
const NUMBERS: ValueType[] = [...SIGNED, 'uint8', 'uint16', 'uint32', 'uint64'];
const TENSORS: ValueType[] = [...NUMBERS, 'bool', 'bytes'];

const unary = (allows: ValueType[]): Signature => ({ inputs: ['T'], allows, output: ['y', 'T'] });

const binary = (allows: ValueType[], type: 'T' | 'bool' = 'T'): Signature => ({
  inputs: ['T', 'T'],
  allows,
  output: ['z', type],
});

const equality = { ...binary(TENSORS, 'bool'), flags: { incompatible_shape_error: true } };

const dataset = (...inputs: Operand[]): Signature => ({ inputs, output: ['handle', 'dataset'] });

const calling = (calls: string, numbers: number): Signature => ({
  ...dataset('dataset', 'Targuments', ...new Array<Operand>(numbers).fill('int64')),
  calls,
});

const TABLE: Record<string, Signature> = {
  Const: { inputs: [], output: ['output', 'dtype'] },
  Identity: { inputs: ['T'], output: ['output', 'T'] },
  NoOp: { inputs: [] },
  _Retval: { inputs: ['dataset'] },
  Reshape: { inputs: ['T', 'shape'], allows: TENSORS, output: ['output', 'T'] },
  SelectV2: { inputs: ['bool', 'T', 'T'], allows: TENSORS, output: ['output', 'T'] },
  Cast: { inputs: ['T'], allows: TENSORS, output: ['y', 'DstT'], flags: { Truncate: false } },
  Neg: unary(SIGNED),
  Abs: unary(SIGNED),
  Square: unary(NUMBERS),
  LogicalNot: unary(['bool']),
  AddV2: binary(NUMBERS),
  Sub: binary(NUMBERS),
  Mul: binary(NUMBERS),
  RealDiv: binary(FLOATS),
  FloorDiv: binary(NUMBERS),
  FloorMod: binary(NUMBERS),
  Maximum: binary(NUMBERS),
  Minimum: binary(NUMBERS),
  Equal: equality,
  NotEqual: equality,
  Less: binary(NUMBERS, 'bool'),
  LessEqual: binary(NUMBERS, 'bool'),
  Greater: binary(NUMBERS, 'bool'),
  GreaterEqual: binary(NUMBERS, 'bool'),
  LogicalAnd: binary(['bool']),
  LogicalOr: binary(['bool']),

  RangeDataset: dataset('int64', 'int64', 'int64'),
  TensorDataset: dataset('Toutput_types'),
  TensorSliceDataset: dataset('Toutput_types'),
  TextLineDataset: dataset('bytes', 'bytes', 'int64'),
  TFRecordDataset: dataset('bytes', 'bytes', 'int64'),
  MapDataset: calling('f', 0),
  ParallelMapDatasetV2: calling('f', 1),
  FilterDataset: calling('predicate', 0),
  FlatMapDataset: calling('f', 0),
  InterleaveDataset: calling('f', 2),
  ParallelInterleaveDatasetV4: calling('f', 5),
  BatchDatasetV2: dataset('dataset', 'int64', 'bool'),
  UnbatchDataset: dataset('dataset'),
  ShuffleDatasetV3: {
    ...dataset('dataset', 'int64', 'int64', 'int64', 'resource'),
    flags: { reshuffle_each_iteration: true },
  },
  RepeatDataset: dataset('dataset', 'int64'),
  TakeDataset: dataset('dataset', 'int64'),
  SkipDataset: dataset('dataset', 'int64'),
  ShardDataset: { ...dataset('dataset', 'int64', 'int64'), flags: { require_non_empty: false } },
  ZipDataset: dataset('N'),
  ConcatenateDataset: dataset('dataset', 'dataset'),
  PrefetchDataset: dataset('dataset', 'int64'),
  OptionsDataset: dataset('dataset'),
  CacheDatasetV2: dataset('dataset', 'bytes', 'resource'),

  // Python adds these to shuffle, cache and enumerate inside a function.
  DummySeedGenerator: { inputs: [], output: ['handle', 'resource'] },
  DummyMemoryCache: { inputs: [], output: ['handle', 'resource'] },
  RewriteDataset: dataset('dataset', 'bytes'),
};

/** Every op that a graph may use. */
export const SIGNATURES: ReadonlyMap<string, Signature> = new Map(Object.entries(TABLE));
