import { setField } from '../../tensor/structure.ts';
import { ByteTable, hashOf } from '../byte-table.ts';
import { FeatureColumn } from './column.ts';
import type { CheckedFeatures } from './features.ts';
import { ENTRY, FEATURES, KEY } from './schema.ts';
import type { WireReader } from './wire-reader.ts';

/** Gathers the wanted entries of one map in each record: its features, or its feature lists. */
export class FeatureMap {
  /** Of the latest record: its entries, and the values in the wanted ones. */
  featuresSeen = 0;
  valuesSeen = 0;
  readonly #tag: number;
  readonly #features: CheckedFeatures;
  readonly #names: readonly string[];
  readonly #table: ByteTable;
  /** The start and end of each name's last entry in the current record. */
  readonly #entries: Int32Array;
  #columns: FeatureColumn[] = [];
  /** The position of the name that is being read, or -1. */
  #current = -1;

  constructor(tag: number, features: CheckedFeatures) {
    this.#tag = tag;
    this.#features = features;
    this.#names = Object.keys(features);
    this.#table = new ByteTable(this.#names);
    this.#entries = new Int32Array(2 * this.#names.length);
    this.reset();
  }

  /** The feature at which `read` threw, unless the record as a whole was at fault. */
  get culprit(): string | undefined {
    return this.#names[this.#current];
  }

  /** Drops whatever a failed call left behind. */
  reset(): void {
    this.#columns = this.#names.map((name) => new FeatureColumn(name, this.#features[name]));
    this.#entries.fill(0);
    this.#current = -1;
  }

  read(wire: WireReader, record: Uint8Array): void {
    wire.open(record);
    const { length } = record;
    this.featuresSeen = this.valuesSeen = 0;
    for (let mapEnd; (mapEnd = wire.seek(this.#tag, length)) >= 0;) {
      for (let end; (end = wire.seek(ENTRY, mapEnd)) >= 0;) this.#noteEntry(wire, end);
    }
    const entries = this.#entries;
    const columns = this.#columns;
    for (let i = 0; i < columns.length; i++) {
      this.#current = i;
      wire.at = entries[2 * i];
      const end = entries[2 * i + 1];
      this.valuesSeen +=
        this.#tag === FEATURES
          ? columns[i].readFeature(wire, end)
          : columns[i].readSteps(wire, end);
      entries[2 * i + 1] = 0;
    }
    this.#current = -1;
  }

  take(takeOne: (column: FeatureColumn) => unknown): Record<string, unknown> {
    const result = {};
    for (let i = 0; i < this.#names.length; i++) {
      setField(result, this.#names[i], takeOne(this.#columns[i]));
    }
    return result;
  }

  #noteEntry(wire: WireReader, end: number): void {
    const { bytes, at: start } = wire;
    this.featuresSeen++;
    let keyStart = 0;
    let keyEnd = 0;
    for (let stop; (stop = wire.seek(KEY, end)) >= 0; wire.at = stop) {
      keyStart = wire.at;
      keyEnd = stop;
    }
    const position = this.#table.find(bytes, keyStart, keyEnd, hashOf(bytes, keyStart, keyEnd));
    if (position < 0) return;
    this.#entries[2 * position] = start;
    this.#entries[2 * position + 1] = end;
  }
}
