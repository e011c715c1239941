import { invalidArgument, show } from '../errors.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node, type Operator } from '../graph/operator.ts';
import { integer, oneOf, type NodeOptions } from '../graph/params.ts';
import { scalarSpec } from '../tensor/spec.ts';
import { indexedCursor } from './support/indexed.ts';

export type RangeDType = 'float64' | 'float32' | 'int32' | 'int64';

export interface RangeOptions<D extends RangeDType = RangeDType> extends NodeOptions {
  /** The dtype that the elements are batched as. 'int64' yields bigints, and the others numbers. */
  readonly dtype?: D;
}

interface Progression {
  readonly start: bigint;
  readonly step: bigint;
  readonly length: number;
  readonly dtype: RangeDType;
}

const progression = (op: string): Operator<Progression> =>
  defineOperator<Progression>({
    op,
    traits: { hasRandomAccess: true },
    spec: ({ dtype }) => scalarSpec(dtype),
    cardinality: ({ length }) => length,
    open(context, { start, step, length, dtype }) {
      if (dtype === 'int64') return indexedCursor(context, length, (i) => start + BigInt(i) * step);
      const first = Number(start);
      const stride = Number(step);
      if (Math.abs(length * stride) <= Number.MAX_SAFE_INTEGER) {
        return indexedCursor(context, length, (i) => first + i * stride);
      }
      // An offset from a negative start can outgrow a double's integers while the element does not.
      return indexedCursor(context, length, (i) =>
        Math.abs(i * stride) <= Number.MAX_SAFE_INTEGER
          ? first + i * stride
          : Number(start + BigInt(i) * step),
      );
    },
  });

const rangeOperator = progression('range');
const counterOperator = progression('counter');

/** Counts from `start` by `step`, and ends before `stop`. */
export function range(start: unknown, stop: unknown, step: unknown, options: RangeOptions): Node {
  return createNode(rangeOperator, {
    args: { start, stop, step },
    options,
    known: ['dtype'],
    params() {
      const dtype = checkDType(options);
      const first = bound('start', start, dtype);
      const stride = bound('step', step, dtype);
      if (stride === 0n) throw invalidArgument('step must not be 0.');
      const reach = bound('stop', stop, dtype) - first + stride - (stride > 0n ? 1n : -1n);
      return { start: first, step: stride, length: Math.max(0, Number(reach / stride)), dtype };
    },
  });
}

/** A range with no end. */
export function counter(start: unknown, step: unknown, options: RangeOptions): Node {
  return createNode(counterOperator, {
    args: { start, step },
    options,
    known: ['dtype'],
    params() {
      const dtype = checkDType(options);
      const first = bound('start', start, dtype);
      return { start: first, step: bound('step', step, dtype), length: Infinity, dtype };
    },
  });
}

function checkDType({ dtype = 'float64' }: RangeOptions): RangeDType {
  return oneOf('dtype', dtype, ['float64', 'float32', 'int32', 'int64']);
}

function bound(name: string, value: unknown, dtype: RangeDType): bigint {
  if (typeof value !== 'bigint') return BigInt(integer(name, value));
  if (dtype !== 'int64') {
    throw invalidArgument(
      `${name} is the bigint ${show(value)}. Pass { dtype: 'int64' } for those.`,
    );
  }
  if (BigInt.asIntN(64, value) === value) return value;
  throw invalidArgument(`${name} must fit int64, but got ${show(value)}.`);
}
