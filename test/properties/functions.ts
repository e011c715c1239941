import { Dataset, kernel, type Context } from '../../src/index.ts';

/** Folds a list into one number, so that any operator can follow any other. */
export const fold = (values: Iterable<number>) =>
  [...values].reduce((sum, x) => (sum * 31 + x) % 10_007, 7);

export const failsAt = (x: number, modulus: number) => x % modulus === 1;

export function failSome(x: number, modulus: number) {
  if (failsAt(x, modulus)) throw new Error('injected');
  return x;
}

export const innerValues = (x: number) => Array.from({ length: x % 7 }, (_, i) => x + i * 3);

export const functions = {
  scramble: (x: number, { index }: Context) => (x * 7 + index) % 1009,
  next: (x: number) => x + 1,
  fail: (x: number, { args }: Context) => failSome(x, args as number),
  keep: (x: number) => x % 3 !== 0,
  keepOrFail: (x: number, { args }: Context) => failSome(x, args as number) % 3 !== 0,
  toTensor: (x: number) => Float64Array.of(x, x + 1),
  toArray: (x: number, { args }: Context) => innerValues(failSome(x, args as number)),
  toDataset: (x: number, { args }: Context) =>
    Dataset.from(innerValues(x)).map((y) => failSome(y, args as number)),
  toBatches: (x: number, { args }: Context) =>
    Dataset.from(innerValues(x))
      .map((y) => failSome(y, args as number))
      .batch(2)
      .shuffle(2, { seed: 3 })
      .map(({ data }) => fold(data as Float64Array)),
};

export const kernels = Object.fromEntries(
  Object.entries(functions).map(([name, fn]) => [
    name,
    kernel<never, unknown, unknown>(import.meta.url, fn),
  ]),
);
