import { isUtf8 } from 'node:buffer';
import type { Stretch } from '../../graph/shortcuts.ts';
import type { Distribution } from '../../stats/distribution.ts';
import type { ExampleCounts } from '../../stats/examples.ts';
import { sizeOf } from '../../tensor/nested.ts';
import { setField, type Fields } from '../../tensor/structure.ts';
import { storeValuesAt, utf8Column, type RaggedColumn } from '../../tensor/table/column.ts';
import { LentBytes } from '../../tensor/table/lent-bytes.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { Workspace } from '../../wasm.ts';
import { ByteTable } from '../byte-table.ts';
import { toFeature } from './encode.ts';
import type { CheckedFeatures, FeatureDType } from './features.ts';
import { kindOf } from './schema.ts';

/** The exports of plain.wat, which documents them and their arguments. */
type Exports = Record<'findFeatures' | 'readFeatures', (...args: number[]) => number>;

/** Lengths below this take two bytes. In a larger record, finding the features is the lesser cost. */
const LONG_BYTES = 2 ** 14;
const MOST_BATCH_BYTES = 3 * 2 ** 20;
const MOST_CELLS = 2 ** 19;

const workspace = new Workspace<Exports>(new URL('./plain.wasm', import.meta.url));

/** Parses a batch of small Examples at once, a feature at a time. */
export class PlainBatches {
  readonly #features: CheckedFeatures;
  readonly #table: ByteTable;
  /** Encoded as Features, and empty where there is none. */
  readonly #defaults: readonly Uint8Array[];
  readonly #defaultBytes: number;

  constructor(features: CheckedFeatures) {
    this.#features = features;
    this.#table = new ByteTable(Object.keys(features));
    this.#defaults = Object.entries(features).map(([name, feature]) =>
      feature.default ? toFeature(name, feature.default) : new Uint8Array(0),
    );
    this.#defaultBytes = this.#defaults.reduce((sum, { length }) => sum + length, 0);
  }

  /** Undefined if a record is unusual or wrong. The result lies in memory that the next one uses. */
  parse({ column, start, end }: Stretch, counts: ExampleCounts | undefined): Fields | undefined {
    if (column.kind !== 'ragged' || column.form !== 'bytes') return undefined;
    const room = this.#roomFor(column, start, end);
    if (room === undefined) return undefined;
    const { exports, buffer, addresses: at } = room;
    const rows = end - start;
    const { slots, offsets, utf8 } = this.#table;
    new Int32Array(buffer, at.slots).set(slots);
    new Int32Array(buffer, at.offsets).set(offsets);
    const memory = new Uint8Array(buffer);
    memory.set(utf8, at.names);
    memory.fill(0, at.found, at.lengths);
    const table = [at.slots, slots.length - 2, at.offsets, at.names];
    if (exports.findFeatures(at.records, rows, at.found, at.entries, ...table) < 0)
      return undefined;

    const result = {};
    let [out, cuts] = [at.out, at.cuts];
    for (const [i, [name, { dtype, shape }]] of Object.entries(this.#features).entries()) {
      const absent = this.#defaults[i];
      const lengths = at.lengths + 4 * rows * i;
      memory.set(absent, at.absent);
      const feature = [
        kindOf(dtype),
        shape ? sizeOf(shape) : -1,
        at.absent,
        at.absent + absent.length,
      ];
      const count = exports.readFeatures(
        at.found + 8 * rows * i,
        rows,
        ...feature,
        out,
        lengths,
        at.seen,
        cuts,
      );
      if (count < 0) return undefined;
      const isNumeric = dtype === 'float32' || dtype === 'int64';
      const ends = isNumeric ? undefined : new Int32Array(buffer, cuts, count + 1).fill(0, 0, 1);
      const size = ends ? ends[count] : count * (dtype === 'int64' ? 8 : 4);
      const values = tensorOf(
        dtype,
        Buffer.from(buffer, out, size),
        ends,
        shape ? [rows, ...shape] : [count],
      );
      if (values === undefined) return undefined;
      setField(
        result,
        name,
        shape
          ? values
          : { values, lengths: new Tensor('int32', new Int32Array(buffer, lengths, rows)) },
      );
      out += 8 * Math.ceil(size / 8);
      cuts += ends?.byteLength ?? 0;
    }
    if (counts !== undefined) {
      addEach(counts.features, new Int32Array(buffer, at.entries, rows));
      addEach(counts.values, new Int32Array(buffer, at.seen, rows));
    }
    return result;
  }

  /** Lays out the memory, with the records in it. */
  #roomFor({ data, starts, ends }: RaggedColumn, start: number, end: number) {
    const { slots, offsets, utf8 } = this.#table;
    const [rows, features] = [end - start, this.#defaults.length];
    const text = (data as Uint8Array).subarray(starts[start], ends[end - 1]);
    const encoded = text.length + rows * this.#defaultBytes;
    const isSmall = encoded <= MOST_BATCH_BYTES && rows * features <= MOST_CELLS;
    if (!isSmall || this.#defaultBytes >= LONG_BYTES) return undefined;
    const room = workspace.layOut({
      slots: slots.byteLength,
      offsets: offsets.byteLength,
      names: utf8.length,
      absent: this.#defaultBytes,
      text: text.length,
      records: 8 * rows,
      entries: 4 * rows,
      // These two start as zeros.
      found: 8 * rows * features,
      seen: 4 * rows,
      lengths: 4 * rows * features,
      // A byte can spell an int64, and two a string.
      out: 8 * (encoded + features),
      cuts: 2 * encoded + 4 * features,
    });
    new Uint8Array(room.buffer).set(text, room.addresses.text);
    const records = new Int32Array(room.buffer, room.addresses.records, 2 * rows);
    const shift = room.addresses.text - starts[start];
    for (let row = start, i = 0; row < end; row++) {
      if (ends[row] - starts[row] >= LONG_BYTES) return undefined;
      records[i++] = starts[row] + shift;
      records[i++] = ends[row] + shift;
    }
    return room;
  }
}

/** Undefined for strings that are not UTF-8. */
function tensorOf(
  dtype: FeatureDType,
  bytes: Buffer,
  cuts: Int32Array | undefined,
  shape: readonly number[],
): Tensor | LentBytes | undefined {
  const { buffer, byteOffset } = bytes;
  const count = sizeOf(shape);
  if (dtype === 'float32')
    return new Tensor(dtype, new Float32Array(buffer, byteOffset, count), shape);
  if (dtype === 'int64')
    return new Tensor(dtype, new BigInt64Array(buffer, byteOffset, count), shape);
  if (dtype === 'bytes') return new LentBytes(bytes, cuts!, shape);
  const splitsCharacter = (cut: number): boolean => (bytes[cut] & 0xc0) === 0x80;
  if (!isUtf8(bytes) || cuts!.some(splitsCharacter)) return undefined;
  const strings = new Array<string>(count);
  storeValuesAt(utf8Column(bytes, cuts!), 0, strings, 0, count);
  return new Tensor(dtype, strings, shape);
}

function addEach(distribution: Distribution, values: Int32Array): void {
  for (let first = 0, end = 1; first < values.length; first = end++) {
    while (end < values.length && values[end] === values[first]) end++;
    distribution.add(values[first], end - first);
  }
}
