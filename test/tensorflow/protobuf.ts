import protobuf from 'protobufjs';

const schema = (isPacked: boolean) => `
  syntax = "proto3";
  message BytesList { repeated bytes value = 1; }
  message FloatList { repeated float value = 1 [packed = ${isPacked}]; }
  message Int64List { repeated int64 value = 1 [packed = ${isPacked}]; }
  message Feature { oneof kind { BytesList bytes = 1; FloatList float32 = 2; Int64List int64 = 3; } }
  message Features { map<string, Feature> feature = 1; }
  message Example { Features features = 1; }`;

const packed = protobuf.parse(schema(true)).root.lookupType('Example');
const unpacked = protobuf.parse(schema(false)).root.lookupType('Example');

export type List =
  | { dtype: 'bytes'; values: Buffer[] }
  | { dtype: 'float32'; values: number[] }
  | { dtype: 'int64'; values: bigint[] };

/** An Example as protobufjs encodes it. */
export function libraryEncode(lists: Record<string, List>, isPacked = true): Buffer {
  const type = isPacked ? packed : unpacked;
  const entries = Object.entries(lists).map(([name, { dtype, values }]) => [
    name,
    { [dtype]: { value: dtype === 'int64' ? values.map(String) : values } },
  ]);
  const message = type.fromObject({ features: { feature: Object.fromEntries(entries) } });
  return Buffer.from(type.encode(message).finish());
}

/** A length-delimited field of under 128 bytes, for messages that no encoder would write. */
export function field(number: number, ...parts: (string | number[] | Buffer)[]): Buffer {
  const contents = Buffer.concat(parts.map((part) => Buffer.from(part as string)));
  return Buffer.concat([Buffer.of(8 * number + 2, contents.length), contents]);
}
