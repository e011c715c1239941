import { invalidArgument, MillraceError } from '../../errors.ts';
import { ARRAY_CLASSES, type PackedDType, type TypedArray } from '../../tensor/dtypes.ts';
import { formatShape, sizeOf } from '../../tensor/nested.ts';
import { Tensor } from '../../tensor/tensor.ts';
import type { TensorType } from '../program/routine.ts';
import { shapeOf } from './attributes.ts';
import { protobuf } from './decode.ts';
import type { TensorProto } from './schema.ts';

/** How much a graph's constants may hold in all beyond what it spells out. */
const MAX_IMPLIED_BYTES = 256 * 1024 * 1024;
/** About what a string costs besides its contents. */
const STRING_BYTES = 64;

/** Decodes the constants of one graph. Each gets memory of its own. */
export class Constants {
  #impliedBytes = 0;

  decode(proto: TensorProto, dtype: TensorType): Tensor {
    const claimed = proto.tensor_shape ? shapeOf(proto.tensor_shape) : [];
    if (claimed === null || claimed.includes(null)) {
      throw invalidArgument('the shape of a constant must be fully known.');
    }
    const shape = claimed as number[];
    const data =
      dtype === 'bytes' ? this.#strings(proto, shape) : this.#packed(proto, dtype, shape);
    return new Tensor(dtype, data, shape);
  }

  #packed(proto: TensorProto, dtype: PackedDType, shape: number[]): TypedArray {
    const { tensor_content: content } = proto;
    const ArrayClass = ARRAY_CLASSES[dtype];
    const width = ArrayClass.BYTES_PER_ELEMENT;
    const size = sizeOf(shape);
    const listed = content.length > 0 ? [] : listedValues(proto, dtype);
    this.#charge((size - listed.length) * width - content.length, shape);
    if (content.length > 0) {
      if (content.length !== size * width) throw misfit(shape, `${content.length} bytes`);
      const data = new ArrayClass(new Uint8Array(content).buffer);
      return dtype === 'bool' ? (data as Uint8Array).map((byte) => Math.min(byte, 1)) : data;
    }
    if (listed.length > size) throw misfit(shape, `${listed.length} values`);
    const data = new ArrayClass(size);
    data.set(listed as never);
    return listed.length > 0 ? data.fill(listed.at(-1) as never, listed.length) : data;
  }

  #strings({ tensor_content: content, string_val }: TensorProto, shape: number[]): Buffer[] {
    const size = sizeOf(shape);
    if (content.length > 0) {
      this.#charge((size - content.length) * STRING_BYTES, shape);
      return splitStrings(Buffer.from(content), shape);
    }
    const listed = string_val.map((value) => Buffer.from(value));
    const last = listed.at(-1) ?? Buffer.alloc(0);
    this.#charge((size - listed.length) * (STRING_BYTES + last.length), shape);
    if (listed.length > size) throw misfit(shape, `${listed.length} values`);
    return Array.from({ length: size }, (_, i) => listed[i] ?? last);
  }

  #charge(bytes: number, shape: number[]): void {
    // Sizes that overflow and then meet a zero give NaN.
    if ((this.#impliedBytes += Math.max(0, bytes)) <= MAX_IMPLIED_BYTES) return;
    throw new MillraceError(
      'ERR_LIMIT',
      `its tensor claims the shape ${formatShape(shape)}, but a graph's constants may fill at ` +
        `most ${MAX_IMPLIED_BYTES} bytes with values that they do not list.`,
    );
  }
}

function listedValues(proto: TensorProto, dtype: PackedDType): readonly unknown[] {
  switch (dtype) {
    case 'float32':
      return proto.float_val;
    case 'float64':
      return proto.double_val;
    case 'bool':
      return proto.bool_val;
    case 'uint32':
      return proto.uint32_val;
    case 'int64':
    case 'uint64':
      return proto[`${dtype}_val`].map((value) => BigInt(value.toString()));
    default:
      return proto.int_val;
  }
}

/** All the lengths come first, as varints. */
function splitStrings(content: Buffer, shape: number[]): Buffer[] {
  const reader = protobuf().Reader.create(content);
  const lengths: number[] = [];
  try {
    for (let left = sizeOf(shape); left > 0; left--) lengths.push(reader.uint32());
  } catch {
    throw misfit(shape, `${lengths.length} lengths`);
  }
  let at = reader.pos;
  const strings = lengths.map((length) => content.subarray(at, (at += length)));
  if (at !== content.length) throw misfit(shape, 'strings of other lengths than it lists');
  return strings;
}

const misfit = (shape: number[], found: string): MillraceError =>
  invalidArgument(`its tensor has the shape ${formatShape(shape)}, but holds ${found}.`);
