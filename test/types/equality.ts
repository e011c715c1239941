import type { Dataset } from '../../src/index.ts';

/** Unlike assignability in both directions, this tells `any`, `never` and `readonly` apart. */
type IsSame<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `is<Expected>()` compiles only for the exact type. Otherwise it asks for an argument that shows it. */
interface Check<Actual> {
  is<Expected>(...mismatch: IsSame<Actual, Expected> extends true ? [] : [actual: Actual]): void;
}

// The files of this folder are compiled and never run, so declarations are enough.
export declare function typeOf<T>(value: T): Check<T>;
export declare function elementOf<T>(dataset: Dataset<T>): Check<T>;
export declare function datasetOf<T>(): Dataset<T>;
