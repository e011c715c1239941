import { invalidArgument } from '../../errors.ts';
import { formatShape, sizeOf } from '../../tensor/nested.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { copyWords } from '../blocks.ts';
import { toFeature } from './encode.ts';
import type { CheckedFeature } from './features.ts';
import { listOf, Words, type List } from './lists.ts';
import { BYTES_LIST, FLOAT_LIST, INT64_LIST, kindOf, STEP, VALUE, type Kind } from './schema.ts';
import { WireReader } from './wire-reader.ts';

const NO_KIND = 0;

const CONTENTS: Readonly<Record<number, string>> = {
  [BYTES_LIST]: "bytes, so its dtype must be 'bytes' or 'string'",
  [FLOAT_LIST]: "floats, so its dtype must be 'float32'",
  [INT64_LIST]: "integers, so its dtype must be 'int64'",
};

/** Gathers one feature. A row is a record's Feature, or one step of its FeatureList. */
export class FeatureColumn {
  readonly #feature: CheckedFeature;
  readonly #kind: Kind;
  /** The number of values in a row, or -1 if it varies. */
  readonly #size: number;
  /** Encoded, so that it is read as any other Feature is. */
  readonly #default: Buffer | undefined;
  readonly #defaultWire = new WireReader();
  readonly #list: List;
  readonly #lengths = new Counts();
  readonly #steps = new Counts();
  #rowStart = 0;
  #rowKind = NO_KIND;

  constructor(name: string, feature: CheckedFeature) {
    this.#feature = feature;
    this.#kind = kindOf(feature.dtype);
    this.#size = feature.shape === undefined ? -1 : sizeOf(feature.shape);
    this.#default = feature.default && toFeature(name, feature.default);
    this.#list = listOf(feature.dtype);
  }

  /** Adds a row from the map entry up to `end`, which may be empty. Says how many values it had. */
  readFeature(wire: WireReader, end: number): number {
    for (let stop; (stop = wire.seek(VALUE, end)) >= 0;) this.#merge(wire, stop);
    return this.#endRow();
  }

  /** Adds a row for each step in the map entry up to `end`. Says how many values they had. */
  readSteps(wire: WireReader, end: number): number {
    let values = 0;
    const before = this.#lengths.length;
    for (let listEnd; (listEnd = wire.seek(VALUE, end)) >= 0;) {
      for (let stop; (stop = wire.seek(STEP, listEnd)) >= 0;) {
        this.#merge(wire, stop);
        values += this.#endRow();
      }
    }
    this.#steps.push(this.#lengths.length - before);
    return values;
  }

  /** Gives up the only row. */
  takeRow(): Tensor {
    this.#lengths.length = 0;
    return this.#takeValues(this.#feature.shape?.slice());
  }

  takeRows(): Tensor | { values: Tensor; lengths: Tensor } {
    const { shape } = this.#feature;
    const rows = this.#lengths.length;
    this.#steps.length = 0;
    if (shape === undefined) return { values: this.#takeValues(), lengths: this.#lengths.take() };
    this.#lengths.length = 0;
    return this.#takeValues([rows, ...shape]);
  }

  /** Gives up the steps of all records, with the number that each had. */
  takeSteps(): { values: Tensor; lengths?: Tensor; steps: Tensor } {
    const steps = this.#steps.take();
    const rows = this.takeRows();
    return rows instanceof Tensor ? { values: rows, steps } : { ...rows, steps };
  }

  #takeValues(shape?: readonly number[]): Tensor {
    this.#rowStart = 0;
    return new Tensor(this.#feature.dtype, this.#list.take(), shape);
  }

  /** As protobuf merges a oneof: a list of the same kind goes on, and one of another replaces it. */
  #merge(wire: WireReader, end: number): void {
    while (wire.at < end) {
      const tag = wire.varint(end);
      if (tag === this.#kind) {
        if (this.#rowKind !== tag) this.#list.count = this.#rowStart;
        this.#readList(wire, wire.enter(end));
      } else wire.skip(tag, end);
      if (tag === BYTES_LIST || tag === FLOAT_LIST || tag === INT64_LIST) this.#rowKind = tag;
    }
  }

  #readList(wire: WireReader, end: number): void {
    while (wire.at < end) {
      const tag = wire.varint(end);
      if (tag >> 3 === 1) this.#list.read(wire, tag, end);
      else wire.skip(tag, end);
    }
  }

  /** Says how many values the record had for it, which a default is not. */
  #endRow(): number {
    const isAbsent = this.#rowKind !== this.#kind;
    if (isAbsent) this.#fillRow();
    const { count } = this.#list;
    const length = count - this.#rowStart;
    if (length !== this.#size && this.#size >= 0) throw this.#wrongLength(length);
    this.#lengths.push(length);
    this.#rowStart = count;
    this.#rowKind = NO_KIND;
    return isAbsent ? 0 : length;
  }

  #fillRow(): void {
    if (this.#rowKind !== NO_KIND) throw invalidArgument(`it holds ${CONTENTS[this.#rowKind]}.`);
    if (this.#default !== undefined) {
      this.#defaultWire.open(this.#default);
      this.#merge(this.#defaultWire, this.#default.length);
    } else if (this.#size > 0) {
      throw invalidArgument('it is absent. Check its name, or give it a default.');
    }
  }

  #wrongLength(length: number): Error {
    return invalidArgument(
      `its length is ${length}, but the shape ${formatShape(this.#feature.shape!)} holds ` +
        `${this.#size}. Leave out the shape if the length varies.`,
    );
  }
}

class Counts {
  length = 0;
  readonly #words = new Words();

  push(count: number): void {
    this.#words.reserve(this.length + 1)[this.length++] = count;
  }

  take(): Tensor<'int32'> {
    const counts = copyWords('int32', this.#words.array, this.length);
    this.length = 0;
    this.#words.release();
    return new Tensor('int32', counts);
  }
}
