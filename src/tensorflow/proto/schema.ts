/** TensorFlow's `DataType` names, without `DT_`, by number. */
export const DATA_TYPES = (
  'INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32 ' +
  'BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 FLOAT8_E5M2 ' +
  'FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ FLOAT8_E5M2FNUZ INT4 UINT4'
).split(' ');

const REFERENCE_OFFSET = 100;

const enumerators = DATA_TYPES.map(
  (name, number) => `DT_${name} = ${number}; DT_${name}_REF = ${number + REFERENCE_OFFSET};`,
);

/** The fields that are read. The text parser passes over a reserved name, and refuses any other. */
export const SCHEMA = `
  syntax = "proto3";
  enum DataType { ${enumerators.join(' ')} }
  message DatasetDef { GraphDef graph = 1; }
  message GraphDef {
    repeated NodeDef node = 1; Library library = 2;
    reserved "version", "versions", "debug_info";
  }
  // Text names its fields, so one message can stand for both of the above.
  message TextDef {
    repeated NodeDef node = 1; Library library = 2; GraphDef graph = 3;
    reserved "version", "versions", "debug_info";
  }
  message Library { repeated FunctionDef function = 1; reserved "gradient", "registered_gradients"; }
  message FunctionDef {
    OpDef signature = 1; repeated NodeDef node_def = 3; map<string, string> ret = 4;
    reserved "attr", "arg_attr", "control_ret", "resource_arg_unique_id";
  }
  message OpDef {
    string name = 1; repeated ArgDef input_arg = 2; repeated ArgDef output_arg = 3;
    reserved "attr", "control_output", "deprecation", "summary", "description", "is_stateful",
      "is_commutative", "is_aggregate", "allows_uninitialized_input", "is_distributed_communication";
  }
  message ArgDef {
    string name = 1; DataType type = 3;
    reserved "description", "type_attr", "number_attr", "type_list_attr", "handle_data", "is_ref",
      "experimental_full_type";
  }
  message NodeDef {
    string name = 1; string op = 2; repeated string input = 3; map<string, AttrValue> attr = 5;
    reserved "device", "experimental_debug_info", "experimental_type";
  }
  message AttrValue {
    oneof kind {
      ListValue list = 1; bytes s = 2; int64 i = 3; float f = 4; bool b = 5; DataType type = 6;
      Shape shape = 7; TensorProto tensor = 8; string placeholder = 9; FunctionName func = 10;
    }
  }
  message ListValue {
    repeated DataType type = 6; repeated Shape shape = 7;
    reserved "s", "i", "f", "b", "tensor", "func";
  }
  message FunctionName { string name = 1; reserved "attr"; }
  message Shape { repeated Dimension dim = 2; bool unknown_rank = 3; }
  message Dimension { int64 size = 1; reserved "name"; }
  message TensorProto {
    DataType dtype = 1; Shape tensor_shape = 2; bytes tensor_content = 4;
    repeated float float_val = 5; repeated double double_val = 6; repeated int32 int_val = 7;
    repeated bytes string_val = 8; repeated int64 int64_val = 10; repeated bool bool_val = 11;
    repeated uint32 uint32_val = 16; repeated uint64 uint64_val = 17;
    reserved "version_number", "half_val", "scomplex_val", "dcomplex_val", "resource_handle_val",
      "variant_val", "float8_val";
  }`;

/** A 64-bit integer, as the protobuf library gives it. */
export interface Long {
  toString(): string;
}

export interface GraphDef {
  readonly node: readonly NodeDef[];
  readonly library: { readonly function: readonly FunctionDef[] } | null;
}

export interface FunctionDef {
  readonly signature: {
    readonly name: string;
    readonly input_arg: readonly ArgDef[];
    readonly output_arg: readonly ArgDef[];
  } | null;
  readonly node_def: readonly NodeDef[];
  readonly ret: Readonly<Record<string, string>>;
}

export interface ArgDef {
  readonly name: string;
  readonly type: number;
}

export interface NodeDef {
  readonly name: string;
  readonly op: string;
  readonly input: readonly string[];
  readonly attr: Readonly<Record<string, AttrValue>>;
}

export interface AttrKinds {
  readonly list: { readonly type: readonly number[]; readonly shape: readonly ShapeProto[] };
  readonly s: Uint8Array;
  readonly i: Long;
  readonly b: boolean;
  readonly type: number;
  readonly tensor: TensorProto;
  readonly func: { readonly name: string };
}

/** Only the field that `kind` names is set. */
export type AttrValue = AttrKinds & { readonly kind: string | undefined };

export interface ShapeProto {
  readonly dim: readonly { readonly size: Long }[];
  readonly unknown_rank: boolean;
}

export interface TensorProto {
  readonly dtype: number;
  readonly tensor_shape: ShapeProto | null;
  readonly tensor_content: Uint8Array;
  readonly float_val: readonly number[];
  readonly double_val: readonly number[];
  readonly int_val: readonly number[];
  readonly string_val: readonly Uint8Array[];
  readonly int64_val: readonly Long[];
  readonly bool_val: readonly boolean[];
  readonly uint32_val: readonly number[];
  readonly uint64_val: readonly Long[];
}
