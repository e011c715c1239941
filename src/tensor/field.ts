import { invalidArgument, type MillraceError } from '../errors.ts';
import { dtypeFor, padSizesFor, settingFor, type Collation } from './collation.ts';
import { dtypeOfScalar, isPacked, type Allocator, type DType, type TensorData } from './dtypes.ts';
import { fillWithPadding } from './pad.ts';
import { isTensorSpec, partOf } from './spec.ts';
import { describePath, extendPath, isRecord } from './structure.ts';
import { allocateData } from './tensor.ts';
import { withTuplesAsBatched } from './tuples.ts';

/** One part of a batch that is being stacked, and what the collation says of it. */
export class Field {
  readonly allocate: Allocator;
  readonly #collation: Collation;
  readonly #keys: readonly (string | number)[];

  constructor(collation: Collation, allocate: Allocator, keys: readonly (string | number)[] = []) {
    this.allocate = allocate;
    this.#collation = collation;
    this.#keys = keys;
  }

  get depth(): number {
    return this.#keys.length;
  }

  get isPadded(): boolean {
    return this.#collation.padding !== undefined;
  }

  part(key: string | number): Field {
    return new Field(this.#collation, this.allocate, [...this.#keys, key]);
  }

  /** A misspelt field would otherwise get the default without a word. */
  checkNames(names: readonly string[]): void {
    const { dtypes, padding } = this.#collation;
    for (const [option, given] of Object.entries<unknown>({ dtypes, ...padding })) {
      const setting = this.#keys.reduce(settingFor, given);
      const stray = isRecord(setting) && Object.keys(setting).find((key) => !names.includes(key));
      if (!stray) continue;
      throw this.error(`${option} names "${stray}", but the fields are ${names.join(', ')}.`);
    }
  }

  /** `found` is the dtype that the values have by their JavaScript type. */
  chooseDType(found: DType | undefined): DType {
    const spec = withTuplesAsBatched(this.#keys.reduce(partOf, this.#collation.spec));
    const declared = isTensorSpec(spec) ? spec.dtype : undefined;
    return dtypeFor(this.#collation.dtypes, this.#keys, found) ?? declared ?? found ?? 'float64';
  }

  /** The size that each dimension is padded to, or null for the longest. */
  padSizes(rank: number): (number | null)[] {
    return padSizesFor(this.#collation.padding ?? {}, this.#keys, rank);
  }

  /** Room for `size` entries, of which the caller will write `filled`. */
  createData(dtype: DType, size: number, filled = size): TensorData[DType] {
    const data = allocateData(dtype, size, this.allocate);
    if (filled < size) fillWithPadding(dtype, data, this.#padValue(dtype), this.subject);
    return data;
  }

  error(reason: string): MillraceError {
    return invalidArgument(`Cannot stack ${this.subject()}: ${reason}`);
  }

  readonly subject = (): string =>
    describePath(this.#keys.reduce<string>(extendPath, ''), 'the elements');

  /** One value for a whole record pads only the fields of its kind: text, or numbers. */
  #padValue(dtype: DType): unknown {
    const given = this.#collation.padding?.padValue;
    const kind = dtypeOfScalar(given);
    const isForOthers = kind !== undefined && isPacked(kind) !== isPacked(dtype);
    return isForOthers && this.#keys.length > 0 ? undefined : this.#keys.reduce(settingFor, given);
  }
}
