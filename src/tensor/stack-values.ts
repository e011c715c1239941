import { show, type MillraceError } from '../errors.ts';
import { storeValues } from './convert.ts';
import { dtypeOfScalar, type DType } from './dtypes.ts';
import type { Field } from './field.ts';
import { asLeaf } from './leaf.ts';
import { formatShape, sizeOf, type Flattened } from './nested.ts';
import { storePadded } from './pad.ts';
import { isRecord, mapFields, type Fields } from './structure.ts';
import { Tensor } from './tensor.ts';

const MAX_DEPTH = 32;
const KEEP_AS_LIST = 'Pass { collate: false } to get a plain array of the elements.';

/** Stacks the values that one field has in each element of a batch. */
export function stackValues(values: readonly unknown[], field: Field): unknown {
  return new Stacker(values, field).stack();
}

/** `found` is the dtype that all of them have by their JavaScript type. */
export function stackScalars(values: readonly unknown[], found: DType, field: Field): Tensor {
  const dtype = field.chooseDType(found);
  const data = field.createData(dtype, values.length);
  storeValues(dtype, data, 0, values, field.subject);
  return new Tensor(dtype, data);
}

class Stacker {
  readonly #values: readonly unknown[];
  readonly #field: Field;

  constructor(values: readonly unknown[], field: Field) {
    this.#values = values;
    this.#field = field;
  }

  stack(): unknown {
    const first = this.#values[0];
    if (this.#field.depth > MAX_DEPTH)
      throw this.#field.error(`it is over ${MAX_DEPTH} levels deep.`);
    if (isRecord(first)) return this.#stackRecords(first);
    const dtype = dtypeOfScalar(first);
    if (dtype !== undefined && this.#values.every((value) => dtypeOfScalar(value) === dtype)) {
      return stackScalars(this.#values, dtype, this.#field);
    }
    if (Array.isArray(first) && asLeaf(first) === 'mixed') return this.#stackTuples(first);
    return this.#stackLeaves(this.#values.map((_, index) => this.#leafAt(index)));
  }

  #stackRecords(first: Fields): Fields {
    const keys = Object.keys(first);
    this.#requireAll(
      (value) =>
        isRecord(value) &&
        Object.keys(value).length === keys.length &&
        keys.every((key) => Object.hasOwn(value, key)),
    );
    this.#field.checkNames(keys);
    return mapFields(first, (_, key) => this.#stackPart(key));
  }

  #stackTuples(first: readonly unknown[]): unknown[] {
    this.#requireAll((value) => Array.isArray(value) && value.length === first.length);
    return Array.from(first, (_, item) => this.#stackPart(item));
  }

  #stackPart(key: string | number): unknown {
    const values = this.#values.map((value) => (value as Fields)[key]);
    return stackValues(values, this.#field.part(key));
  }

  #stackLeaves(leaves: readonly Flattened[]): Tensor {
    const found = leaves.find((leaf) => leaf.dtype !== undefined)?.dtype;
    this.#requireAll((_, index) => (leaves[index].dtype ?? found) === found);
    const dtype = this.#field.chooseDType(found);
    const shape = this.#field.isPadded ? this.#paddedShape(leaves) : this.#sharedShape(leaves);
    const rowSize = sizeOf(shape);
    const filled = leaves.reduce((sum, leaf) => sum + leaf.values.length, 0);
    const data = this.#field.createData(dtype, leaves.length * rowSize, filled);
    leaves.forEach((leaf, row) => {
      storePadded(leaf, { dtype, data, shape, offset: row * rowSize }, this.#field.subject);
    });
    return new Tensor(dtype, data, [leaves.length, ...shape]);
  }

  #leafAt(index: number): Flattened {
    const value = this.#values[index];
    const leaf = asLeaf(value);
    if (typeof leaf === 'object') return leaf;
    if (leaf === 'mixed' && index > 0) throw this.#mismatch(index);
    const fault = leaf === 'ragged' ? 'has rows of unequal length' : 'has no dtype';
    throw this.#field.error(
      `element ${index} of the batch, ${show(value)}, ${fault}. ${KEEP_AS_LIST}`,
    );
  }

  #sharedShape(leaves: readonly Flattened[]): readonly number[] {
    const [{ shape }] = leaves;
    const odd = leaves.findIndex(
      (leaf) => leaf.shape.length !== shape.length || leaf.shape.some((n, i) => n !== shape[i]),
    );
    if (odd === -1) return shape;
    throw this.#field.error(
      `element ${odd} of the batch has shape ${formatShape(leaves[odd].shape)}, ` +
        `but the batch began with ${formatShape(shape)}. ` +
        'Resize it in an earlier map(), or use paddedBatch().',
    );
  }

  #paddedShape(leaves: readonly Flattened[]): number[] {
    // An empty list says nothing of its rank.
    const rank =
      leaves.find((leaf) => leaf.dtype !== undefined)?.shape.length ??
      leaves.reduce((most, leaf) => Math.max(most, leaf.shape.length), 0);
    this.#requireAll((_, i) => {
      const { dtype, shape } = leaves[i];
      return dtype === undefined ? shape.length <= rank : shape.length === rank;
    });
    return this.#field.padSizes(rank).map((size, axis) => {
      const longest = leaves.reduce((most, leaf) => Math.max(most, leaf.shape[axis] ?? 0), 0);
      if (size === null || longest <= size) return size ?? longest;
      throw this.#field.error(
        `an element has ${longest} entries in dimension ${axis}, but padTo is ${size}. ` +
          'Raise padTo, or cut the element in an earlier map().',
      );
    });
  }

  #requireAll(isLikeFirst: (value: unknown, index: number) => boolean): void {
    const odd = this.#values.findIndex((value, index) => !isLikeFirst(value, index));
    if (odd !== -1) throw this.#mismatch(odd);
  }

  #mismatch(index: number): MillraceError {
    return this.#field.error(
      `element ${index} of the batch is ${show(this.#values[index])}, ` +
        `which differs in type or form from ${show(this.#values[index === 0 ? 1 : 0])}. ${KEEP_AS_LIST}`,
    );
  }
}
