// Stored pipelines name this module and its exports.
import { Dataset, kernel, type Context, type MillraceError } from '../../src/index.ts';

const { url } = import.meta;

export const heard: string[] = [];

export const plus = kernel(url, (x: number, { args }: Context<number>) => x + args);
export const jitter = kernel(url, (x: number, { random }) => x + Math.floor(1000 * random()));
export const below = kernel(url, (x: number, { args }: Context<number>) => x < args);
export const parity = kernel(url, (x: number) => x % 2);
export const upTo = kernel(url, (stop: number) => Dataset.range(stop));
export const ones = kernel(url, (length: number) => Array.from({ length }, () => 1));
export const lengthOf = kernel(url, (list: readonly number[]) => list.length);
export const sum = kernel(url, (total: number, x: unknown) => [total + Number(x), total]);
export const hear = kernel(url, ({ message }: MillraceError) => void heard.push(message));
export const grouped = { inner: { negate: kernel(url, (x: number) => -x) } };

export const invert = kernel(url, (x: number) => {
  if (x === 0) throw new RangeError('0 has no inverse');
  return 1 / x;
});

export const letters = kernel(url, (start: number, { state }) => state.slice(start), {
  setup: async () => ['a', 'b', 'c'],
});

export const notAKernel = () => heard.push('called');
