import type { Cardinality } from '../../graph/operator.ts';

export const sameCardinality = (_: unknown, input: Cardinality): Cardinality => input;

/** For operators that make an unknown number of outputs, but end only when their input does. */
export const endlessOrUnknown = (_: unknown, ...inputs: Cardinality[]): Cardinality =>
  inputs.includes(Infinity) ? Infinity : 'unknown';

/** Applies a formula to a finite cardinality. Infinite and unknown ones pass through. */
export function whenFinite(input: Cardinality, formula: (count: number) => number): Cardinality {
  return input === 'unknown' || input === Infinity ? input : formula(input);
}
