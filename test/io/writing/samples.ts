import { Tensor } from '../../../src/index.ts';

/** Every kind of column and value. A stored sample folder holds these, two to a shard. */
export function samples(): unknown[] {
  const record = (id: number) => ({
    id,
    big: BigInt(id) << 60n,
    flag: id > 1,
    text: `\uFEFFрека ${id}\uD800`,
    list: [id, -0, NaN],
    bytes: Buffer.alloc(id, 7),
    typed: Int16Array.of(id, -id),
    vector: Tensor.from([id, 0.5], 'float32'),
    matrix: Tensor.from([[1n], [2n]]),
    nested: { ['__proto__']: id, none: null, unset: undefined },
  });
  return [
    record(1),
    record(2),
    new Map([[new Date(5), new Set([/a/gu, 1n << 70n])]]),
    [Tensor.from(['a', 'b']), Tensor.from([true]), Tensor.from([Buffer.of(1)]), Object(1)],
    undefined,
    -Infinity,
  ];
}
