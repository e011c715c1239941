import protobuf from 'protobufjs';

/** As much of the ONNX file format as a small model needs. */
const { root } = protobuf.parse(`
  syntax = "proto2";
  message Model { optional int64 version = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
  message Opset { optional int64 version = 2; }
  message Graph {
    repeated Node nodes = 1; optional string name = 2; repeated Weights weights = 5;
    repeated Port inputs = 11; repeated Port outputs = 12;
  }
  message Node { repeated string inputs = 1; repeated string outputs = 2; optional string op = 4; }
  message Weights {
    repeated int64 shape = 1; optional int32 dtype = 2; repeated float values = 4 [packed = true];
    optional string name = 8;
  }
  message Port { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 dtype = 1; }
`);

const DTYPE_CODES = {
  float32: 1,
  uint8: 2,
  int8: 3,
  uint16: 4,
  int16: 5,
  int32: 6,
  int64: 7,
  string: 8,
  bool: 9,
  float64: 11,
  uint32: 12,
  uint64: 13,
};

export type OnnxDType = keyof typeof DTYPE_CODES;

interface Model {
  readonly inputs: Record<string, OnnxDType>;
  readonly outputs: Record<string, OnnxDType>;
  readonly weights?: readonly { name: string; shape: number[]; values: number[] }[];
  readonly nodes: readonly { op: string; inputs: string[]; outputs: string[] }[];
}

/** The bytes of an `.onnx` file. */
export function encodeModel({ inputs, outputs, weights = [], nodes }: Model): Uint8Array {
  const graph = {
    name: 'model',
    inputs: toPorts(inputs),
    outputs: toPorts(outputs),
    weights: weights.map((tensor) => ({ ...tensor, dtype: DTYPE_CODES.float32 })),
    nodes,
  };
  const model = { version: 8, opsets: [{ version: 17 }], graph };
  return root.lookupType('Model').encode(model).finish();
}

function toPorts(dtypes: Model['inputs']): object[] {
  return Object.entries(dtypes).map(([name, dtype]) => ({
    name,
    type: { tensor: { dtype: DTYPE_CODES[dtype] } },
  }));
}
