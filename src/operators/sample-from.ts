import { invalidArgument, show } from '../errors.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { checkOptionNames, flag } from '../graph/params.ts';
import { scramble, type Philox, type SeedPair } from '../random/philox.ts';
import { toSeedPair } from '../random/seeds.ts';
import { isListOf } from '../tensor/structure.ts';
import { checkDatasets, choiceNode, choiceOperator, type ChooseOptions } from './choose-from.ts';
import type { SeedOptions } from './random.ts';
import { indexedCursor } from './support/indexed.ts';
import { wordsFor } from './support/words.ts';
import { take } from './take.ts';

export interface SampleFromOptions extends ChooseOptions, SeedOptions {
  /** How likely each dataset is, relative to the others. Equal by default. */
  readonly weights?: readonly number[];
}

const KNOWN = ['weights', 'seed', 'stopOnEmpty'];
/** The key with which TensorFlow's stateless random ops scramble their seed. */
const STATELESS_KEY = [0x3ec8f720, 0x02461e29] as const;

const block = new Uint32Array(4);

/** The double in [0, 1) that TensorFlow draws for the nth choice. */
function uniform(words: Philox, n: number): number {
  block.set([words.wordAt(2 * n), 0, words.wordAt(2 * n + 1), 0]);
  const [key0, key1] = scramble(block, ...STATELESS_KEY);
  scramble(block.fill(0, 0, 2), key0, key1);
  return ((block[0] & 0xfffff) * 2 ** 32 + block[1]) / 2 ** 52;
}

/** TensorFlow passes the weights through float32 logarithms, so its rounding is repeated here. */
function runningTotals(weights: readonly number[]): number[] {
  const logits = weights.map((weight) => Math.fround(Math.log(Math.fround(weight))));
  const largest = Math.max(...logits);
  let total = 0;
  return logits.map((logit) => (total += Math.exp(logit - largest)));
}

const choicesOperator = defineOperator<{ weights: number[]; seed: SeedPair | undefined }>({
  op: 'weightedChoices',
  traits: { draws: true, isSeparable: true },
  cardinality: () => Infinity,
  open(context, { weights, seed }) {
    const words = wordsFor(context, seed);
    const totals = runningTotals(weights);
    return indexedCursor(context, Infinity, (n) => {
      const target = uniform(words, n) * totals[totals.length - 1];
      return totals.findIndex((total) => total > target);
    });
  },
});

const operator = choiceOperator('sampleFrom', { hasEndlessChoices: true });

/** Mixes datasets at random. Those whose weight is 0 are left out. */
export function sampleFrom(datasets: unknown, options: SampleFromOptions): Node {
  const all = checkDatasets('sampleFrom', datasets);
  checkOptionNames(options, [...KNOWN, 'name']);
  const given = checkWeights(options.weights, all.length);
  // With one dataset or none, no node would check these.
  toSeedPair(options.seed);
  flag('stopOnEmpty', options.stopOnEmpty, false);
  const inputs = all.filter((_, which) => Math.fround(given[which]) > 0);
  if (inputs.length === 0) return take(all[0], 0, { name: options.name });
  if (inputs.length === 1) return inputs[0];
  const weights = given.filter((weight) => Math.fround(weight) > 0);
  const choices = weightedChoices(weights, { seed: options.seed });
  return mix([...inputs, choices], { name: options.name, stopOnEmpty: options.stopOnEmpty });
}

/** The endless choices that a `sampleFrom` follows. */
export function weightedChoices(given: readonly number[], options: SeedOptions): Node {
  return createNode(choicesOperator, {
    args: { weights: given },
    options,
    known: ['seed'],
    params: () => ({ weights: checkWeights(given, given.length), seed: toSeedPair(options.seed) }),
  });
}

/** The node of a `sampleFrom`. Its last input gives the choices. */
export function mix(inputs: readonly Node[], options: ChooseOptions): Node {
  return choiceNode(operator, inputs, options);
}

function checkWeights(given: unknown, count: number): number[] {
  const weights = given ?? Array.from({ length: count }, () => 1);
  const isWeight = (weight: unknown): boolean =>
    typeof weight === 'number' && Number.isFinite(Math.fround(weight));
  if (isListOf(weights, isWeight) && weights.length === count) return weights as number[];
  throw invalidArgument(
    `sampleFrom needs a finite weight for each of its ${count} datasets, but got ${show(given)}.`,
  );
}
