import { Dataset, kernel } from '../../../src/index.ts';

export function unless(divisor: number): (value: number) => number {
  return (value) => {
    if (value % divisor !== divisor - 1) return value;
    throw Object.assign(new RangeError(`No ${value}.`), { code: 'E_NO' });
  };
}

export const describe = kernel(import.meta.url, (id: number, context) => ({
  id: unless(7)(id),
  draw: context.random(),
}));

export const tens = kernel(import.meta.url, (ten: number) =>
  Dataset.range(ten * 10, ten * 10 + 10)
    .map(unless(7))
    .ignoreErrors(),
);

/** With a shuffle, a kernel and rejects. The stored sample folders are of this pipeline. */
export const job = (count: number): Dataset<{ id: number; draw: number }> =>
  Dataset.range(count).shuffle(8).map(describe).ignoreErrors();
