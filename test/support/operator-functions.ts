import { Dataset, kernel, Tensor, type Context } from '../../src/index.ts';

const { url } = import.meta;

export const double = kernel(url, (x: number) => 2 * x);
export const isOdd = kernel(url, (x: number) => x % 2 === 1);
export const same = kernel(url, (element: unknown) => element);
export const lengthOf = kernel(url, (list: readonly unknown[]) => list.length);
export const upTo = kernel(url, (stop: number) => Dataset.range(stop));
export const copies = kernel(url, (x: number) => Array.from({ length: x }, () => x));
export const toVector = kernel(url, (x: number) => Tensor.from([x, -x], 'int16'));
export const plus = kernel(url, (x: number, { args }: Context<number>) => x + args);

export function refuseTwo(x: number): number {
  if (x === 2) throw new RangeError('two is refused');
  return x;
}

export const refuseTwoInPool = kernel(url, refuseTwo);

/** Counts up to `stop`, with a failure in the place of 2. */
export const failingAtTwo = (stop: number) => Dataset.range(stop).map(refuseTwo);

/** What a row expects of that failure. */
export const TWO_FAILS = { code: 'ERR_KERNEL', message: /element 2: two is refused$/ } as const;

export const floats = (nested: readonly unknown[]) => Tensor.from(nested as never, 'float64');
export const ints = (nested: readonly unknown[]) => Tensor.from(nested as never, 'int32');
export const bytes = (text: string) => Buffer.from(text);

/** A record that holds itself, typed so that it passes for any setting. */
export function circular(): never {
  const record: Record<string, unknown> = {};
  record.self = record;
  return record as never;
}
