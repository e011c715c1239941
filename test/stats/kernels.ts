import { Dataset, kernel, type Context } from '../../src/index.ts';
import { encodeExample, parseExample } from '../../src/tensorflow/index.ts';

export const failOnTens = kernel(import.meta.url, (x: number) => {
  if (x % 10 === 0) throw new Error('a ten');
  return x;
});

export const isEven = kernel(import.meta.url, (x: number) => x % 2 === 0);
export const kilobyte = kernel(import.meta.url, () => new Uint8Array(1000));

const tried = new Set<number>();
/** Each element fails the first time that a thread sees it. */
export const flaky = kernel(import.meta.url, (x: number) => {
  if (tried.delete(x)) return x;
  tried.add(x);
  throw new Error('not yet');
});

/** Three features, of which the parser wants two: 1 + i % 4 values in all. */
export const example = (i: number) =>
  encodeExample({ id: BigInt(i), tags: new BigInt64Array(i % 4), unread: 1 });

export const parse = parseExample({
  id: { dtype: 'int64', shape: [] },
  tags: { dtype: 'int64' },
  absent: { dtype: 'float32', shape: [], default: 0 },
});

export const parseInside = kernel(import.meta.url, (bytes: Buffer, context) =>
  parse(bytes, context),
);

export const parsedTens = kernel(import.meta.url, (i: number) =>
  Dataset.range(i * 10, i * 10 + 10)
    .map(example)
    .map(parse),
);

export interface Jump {
  at: number;
  large: number;
  made: Int32Array;
}

export function grow(i: number, { at, large, made }: Jump) {
  const bytes = new Uint8Array(i < at ? 1000 : large).fill(i);
  Atomics.add(made, 0, bytes.length);
  return bytes;
}

export const growing = kernel(import.meta.url, (i: number, { args }: Context<Jump>) =>
  grow(i, args),
);
