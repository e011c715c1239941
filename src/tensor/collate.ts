import { invalidArgument, show, type MillraceError } from '../errors.ts';
import { dtypeFor, padSizesFor, settingFor, type Collation } from './collation.ts';
import { storeValues } from './convert.ts';
import { allocateOwned, dtypeOfScalar, isPacked, type Allocator, type DType } from './dtypes.ts';
import { asLeaf } from './leaf.ts';
import { formatShape, sizeOf, type Flattened } from './nested.ts';
import { fillWithPadding, storePadded } from './pad.ts';
import { isTensorSpec, partOf } from './spec.ts';
import { describePath, extendPath, isRecord, mapFields, type Fields } from './structure.ts';
import { allocateData, Tensor } from './tensor.ts';
import { withTuplesAsBatched } from './tuples.ts';

const MAX_DEPTH = 32;
const KEEP_AS_LIST = 'Pass { collate: false } to get a plain array of the elements.';

/** Stacks elements into one batch, field by field. */
export function collate(
  elements: readonly unknown[],
  collation: Collation,
  allocate: Allocator = allocateOwned,
): unknown {
  return new Column(elements, [], collation, allocate).stack();
}

/** The values that one field has in each element of a batch. */
class Column {
  readonly #values: readonly unknown[];
  readonly #keys: readonly (string | number)[];
  readonly #collation: Collation;
  readonly #allocate: Allocator;

  constructor(
    values: readonly unknown[],
    keys: readonly (string | number)[],
    collation: Collation,
    allocate: Allocator,
  ) {
    this.#values = values;
    this.#keys = keys;
    this.#collation = collation;
    this.#allocate = allocate;
  }

  stack(): unknown {
    const first = this.#values[0];
    if (this.#keys.length > MAX_DEPTH) throw this.#error(`it is over ${MAX_DEPTH} levels deep.`);
    if (isRecord(first)) return this.#stackRecords(first);
    const dtype = dtypeOfScalar(first);
    if (dtype !== undefined && this.#values.every((value) => dtypeOfScalar(value) === dtype)) {
      return this.#stackScalars(dtype);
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
    const { dtypes, padding } = this.#collation;
    this.#checkFieldNames('dtypes', dtypes, keys);
    this.#checkFieldNames('padValue', padding?.padValue, keys);
    this.#checkFieldNames('padTo', padding?.padTo, keys);
    return mapFields(first, (_, key) => this.#stackPart(key));
  }

  /** A misspelt field would otherwise get the default without a word. */
  #checkFieldNames(option: string, given: unknown, keys: readonly string[]): void {
    const setting = this.#keys.reduce(settingFor, given);
    const stray = isRecord(setting) && Object.keys(setting).find((key) => !keys.includes(key));
    if (!stray) return;
    throw this.#error(`${option} names "${stray}", but the fields are ${keys.join(', ')}.`);
  }

  #stackTuples(first: readonly unknown[]): unknown[] {
    this.#requireAll((value) => Array.isArray(value) && value.length === first.length);
    return Array.from(first, (_, item) => this.#stackPart(item));
  }

  #stackPart(key: string | number): unknown {
    const values = this.#values.map((value) => (value as Fields)[key]);
    return new Column(values, [...this.#keys, key], this.#collation, this.#allocate).stack();
  }

  #stackScalars(found: DType): Tensor {
    const dtype = this.#chooseDType(found);
    const data = allocateData(dtype, this.#values.length, this.#allocate);
    storeValues(dtype, data, 0, this.#values, this.#subject);
    return new Tensor(dtype, data);
  }

  #stackLeaves(leaves: readonly Flattened[]): Tensor {
    const found = leaves.find((leaf) => leaf.dtype !== undefined)?.dtype;
    this.#requireAll((_, index) => (leaves[index].dtype ?? found) === found);
    const dtype = this.#chooseDType(found);
    const { padding } = this.#collation;
    const shape = padding ? this.#paddedShape(leaves) : this.#sharedShape(leaves);
    const rowSize = sizeOf(shape);
    const data = allocateData(dtype, leaves.length * rowSize, this.#allocate);
    if (padding && leaves.some((leaf) => leaf.values.length < rowSize)) {
      fillWithPadding(dtype, data, this.#padValue(dtype), this.#subject);
    }
    leaves.forEach((leaf, row) => {
      storePadded(leaf, { dtype, data, shape, offset: row * rowSize }, this.#subject);
    });
    return new Tensor(dtype, data, [leaves.length, ...shape]);
  }

  #leafAt(index: number): Flattened {
    const value = this.#values[index];
    const leaf = asLeaf(value);
    if (typeof leaf === 'object') return leaf;
    if (leaf === 'mixed' && index > 0) throw this.#mismatch(index);
    const fault = leaf === 'ragged' ? 'has rows of unequal length' : 'has no dtype';
    throw this.#error(`element ${index} of the batch, ${show(value)}, ${fault}. ${KEEP_AS_LIST}`);
  }

  #chooseDType(found: DType | undefined): DType {
    const spec = withTuplesAsBatched(this.#keys.reduce(partOf, this.#collation.spec));
    const declared = isTensorSpec(spec) ? spec.dtype : undefined;
    return dtypeFor(this.#collation.dtypes, this.#keys, found) ?? declared ?? found ?? 'float64';
  }

  #sharedShape(leaves: readonly Flattened[]): readonly number[] {
    const [{ shape }] = leaves;
    const odd = leaves.findIndex(
      (leaf) => leaf.shape.length !== shape.length || leaf.shape.some((n, i) => n !== shape[i]),
    );
    if (odd === -1) return shape;
    throw this.#error(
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
    return padSizesFor(this.#collation.padding ?? {}, this.#keys, rank).map((size, axis) => {
      const longest = leaves.reduce((most, leaf) => Math.max(most, leaf.shape[axis] ?? 0), 0);
      if (size === null || longest <= size) return size ?? longest;
      throw this.#error(
        `an element has ${longest} entries in dimension ${axis}, but padTo is ${size}. ` +
          'Raise padTo, or cut the element in an earlier map().',
      );
    });
  }

  /** One value for a whole record pads only the fields of its kind: text, or numbers. */
  #padValue(dtype: DType): unknown {
    const given = this.#collation.padding?.padValue;
    const kind = dtypeOfScalar(given);
    const isForOthers = kind !== undefined && isPacked(kind) !== isPacked(dtype);
    return isForOthers && this.#keys.length > 0 ? undefined : this.#keys.reduce(settingFor, given);
  }

  #requireAll(isLikeFirst: (value: unknown, index: number) => boolean): void {
    const odd = this.#values.findIndex((value, index) => !isLikeFirst(value, index));
    if (odd !== -1) throw this.#mismatch(odd);
  }

  #mismatch(index: number): MillraceError {
    return this.#error(
      `element ${index} of the batch is ${show(this.#values[index])}, ` +
        `which differs in type or form from ${show(this.#values[index === 0 ? 1 : 0])}. ${KEEP_AS_LIST}`,
    );
  }

  #error(reason: string): MillraceError {
    return invalidArgument(`Cannot stack ${this.#subject()}: ${reason}`);
  }

  readonly #subject = (): string =>
    describePath(this.#keys.reduce<string>(extendPath, ''), 'the elements');
}
