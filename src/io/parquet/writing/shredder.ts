import { isDate } from 'node:util/types';
import { show, type ErrorCode, type MillraceError } from '../../../errors.ts';
import { storeEach } from '../../../tensor/convert.ts';
import { dtypeOfArray, dtypeOfScalar, type DType } from '../../../tensor/dtypes.ts';
import { isTensorSpec, partOf, type ElementSpec } from '../../../tensor/spec.ts';
import { isRecord, type Fields } from '../../../tensor/structure.ts';
import { allocateData, isTensor } from '../../../tensor/tensor.ts';
import type { ChunkWriter } from './chunk-writer.ts';
import { cannotWrite, fieldOf, ITEM, mixedTypes, ROOT } from './fields.ts';
import type { Field, FieldType, LeafType } from './fields.ts';
import { itemSlots, rowOfValue, type Slots } from './slots.ts';

/** A list counts twice. It also stops a value that holds itself. */
const MAX_DEFINITION = 64;
/** Records that are used as maps would otherwise take rows times keys of memory. */
const MAX_FIELDS = 20_000;

interface Gathered extends Slots {
  readonly name: string;
  readonly values: unknown[];
}

/** Takes records apart a field at a time, and writes each leaf as a column chunk. */
export class Shredder {
  readonly #writer: ChunkWriter;
  readonly #first: number;
  #fields = 0;

  /** `first` is the position of the first record in the dataset. */
  constructor(writer: ChunkWriter, first: number) {
    this.#writer = writer;
    this.#first = first;
  }

  shred(elements: readonly unknown[], spec: ElementSpec): Field {
    const odd = elements.findIndex((element) => !isRecord(element));
    if (odd !== -1) {
      throw cannotWrite(
        this.#first + odd,
        ROOT.path,
        `is ${show(elements[odd])}, and a row must be a record. Use map((value) => ({ value })).`,
      );
    }
    const zeros = new Uint8Array(elements.length);
    const levels = { definitions: zeros, repetitions: zeros };
    return this.#field('schema', { ...ROOT, ...levels, values: elements, spec }, 'struct');
  }

  #field(name: string, slots: Slots, type = this.#typeOf(slots)): Field {
    if (slots.definition > MAX_DEFINITION) {
      throw this.#error(slots, 0, 'is nested too deeply, or holds itself.', 'ERR_LIMIT');
    }
    const field = { name, type, element: this.#first + rowOfValue(slots, 0), children: [] };
    const levels = { definitions: slots.definitions, repetitions: slots.repetitions };
    if (type === 'list') return { ...field, children: [this.#field(ITEM, itemSlots(slots))] };
    if (type === 'struct') {
      const children = this.#gather(slots).map((child) => this.#field(child.name, child));
      return { ...field, children, levels };
    }
    const chunk = this.#writer.write(slots, levels, type, this.#leafValues(slots, type));
    return type === 'null' ? { ...field, chunk, levels } : { ...field, chunk };
  }

  #typeOf(slots: Slots): FieldType {
    const { values, spec } = slots;
    const declared = typeOfSpec(spec);
    // Whether the values fit a declared dtype shows when they are stored.
    if (values.length === 0 || (isTensorSpec(spec) && declared !== 'list')) return declared;
    const type = typeOfValue(values[0]);
    for (let i = 0; i < values.length; i++) {
      const found = typeOfValue(values[i]);
      if (found === undefined) {
        throw this.#error(slots, i, `is ${show(values[i])}, for which Parquet has no type.`);
      }
      if (found !== type) throw this.#error(slots, i, mixedTypes(found, type!));
    }
    return type!;
  }

  /** The slots of every field that any of the records or the spec has, in order of appearance. */
  #gather(parent: Slots): Gathered[] {
    const children: Gathered[] = [];
    const byName = new Map<string, Gathered>();
    const childOf = (name: string, index: number): Gathered => {
      if (!byName.has(name)) {
        children.push(this.#newChild(parent, name, index));
        byName.set(name, children.at(-1)!);
      }
      return byName.get(name)!;
    };
    const { definitions, definition } = parent;
    for (let slot = 0, index = 0; slot < definitions.length; slot++) {
      if (definitions[slot] !== definition) continue;
      const record = parent.values[index] as Fields;
      let place = 0;
      for (const name in record) {
        // Most records have the fields of the first, in its order.
        const child = children[place]?.name === name ? children[place] : childOf(name, index);
        const value = record[name];
        place++;
        if (value === null || value === undefined) continue;
        child.definitions[slot]++;
        child.values.push(value);
      }
      index++;
    }
    if (typeOfSpec(parent.spec) === 'struct') {
      for (const name of Object.keys(parent.spec!)) childOf(name, 0);
    }
    return children;
  }

  #newChild(parent: Slots, name: string, index: number): Gathered {
    if (!name.isWellFormed()) {
      throw this.#error(parent, index, `has a field ${show(name)} with a lone surrogate.`);
    }
    if (++this.#fields > MAX_FIELDS) {
      const problem = `brings the fields to more than ${MAX_FIELDS}. Write a map as a list of pairs.`;
      throw this.#error(parent, index, problem, 'ERR_LIMIT');
    }
    return {
      ...fieldOf(parent, name),
      name,
      definitions: parent.definitions.slice(),
      repetitions: parent.repetitions,
      values: [],
      spec: partOf(parent.spec, name),
    };
  }

  /** The values in the storage of their dtype, and timestamps as int64. */
  #leafValues(slots: Slots, type: LeafType): ArrayLike<unknown> {
    if (type === 'null' || !Array.isArray(slots.values)) return slots.values;
    const values: unknown[] = slots.values;
    if (type === 'timestamp') {
      const times = (values as Date[]).map((date) => date.getTime());
      const invalid = times.findIndex(Number.isNaN);
      if (invalid !== -1) throw this.#error(slots, invalid, 'is an invalid date.');
      return BigInt64Array.from(times, BigInt);
    }
    const data = this.#store(slots, type, values.some(isTensor) ? values.map(unwrap) : values);
    const broken = type === 'string' ? (data as string[]).findIndex(isIllFormed) : -1;
    if (broken === -1) return data;
    throw this.#error(slots, broken, 'has a lone surrogate. Use toWellFormed(), or write bytes.');
  }

  #store(slots: Slots, dtype: DType, values: readonly unknown[]): ArrayLike<unknown> {
    const data = allocateData(dtype, values.length);
    const misfit = storeEach(dtype, data, 0, values);
    if (misfit === -1) return data;
    throw this.#error(slots, misfit, `is ${show(values[misfit])}, which does not fit ${dtype}.`);
  }

  #error(slots: Slots, index: number, problem: string, code?: ErrorCode): MillraceError {
    return cannotWrite(this.#first + rowOfValue(slots, index), slots.path, problem, code);
  }
}

function typeOfSpec(spec: ElementSpec): FieldType {
  if (spec === undefined) return 'null';
  if (isTensorSpec(spec)) return spec.shape.length === 0 ? spec.dtype : 'list';
  return Array.isArray(spec) ? 'list' : 'struct';
}

function typeOfValue(value: unknown): FieldType | undefined {
  const dtype = dtypeOfScalar(value);
  if (dtype !== undefined) return dtype;
  if (Array.isArray(value) || dtypeOfArray(value) !== undefined) return 'list';
  if (isTensor(value)) return value.shape.length === 0 ? value.dtype : 'list';
  if (isRecord(value)) return 'struct';
  return isDate(value) ? 'timestamp' : undefined;
}

const unwrap = (value: unknown): unknown =>
  isTensor(value) && value.shape.length === 0 ? value.data[0] : value;

const isIllFormed = (text: string): boolean => !text.isWellFormed();
