import type { Node } from '../graph/operator.ts';
import type { Fields } from '../tensor/structure.ts';

/** Stored parameters with the node's name. They pass for any type, since every builder validates. */
export type Unchecked = Readonly<Record<string, never>>;

/** How to build one op again from what its node recorded. */
export interface Builder {
  /** How many inputs a node takes, given its parameters and how many it lists. */
  arity(params: Fields, count: number): number;
  build(inputs: readonly Node[], params: Unchecked): Node;
}

export type Registry = ReadonlyMap<string, Builder>;

export const source = (build: (params: Unchecked) => Node): Builder => ({
  arity: () => 0,
  build: (_, params) => build(params),
});

export const unary = (build: (input: Node, params: Unchecked) => Node): Builder => ({
  arity: () => 1,
  build: ([input], params) => build(input, params),
});
