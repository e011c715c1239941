import { bodyOf } from '../checkpoint/fingerprint.ts';
import { Dataset } from '../dataset.ts';
import { finalTolerantNodes } from '../engine/final-drops.ts';
import { invalidArgument } from '../errors.ts';
import { checkDataset, createNode } from '../graph/node.ts';
import { defineOperator, type Cardinality, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { DistributeCursor, type State } from './consumer/cursor.ts';
import {
  checkDistribution,
  checkIsOptions,
  SERVICE_OPTIONS,
  type Distribution,
} from './options.ts';
import { checkPipeline } from './plan.ts';
import { copyOf } from './splitting/rounds.ts';
import type { DistributeOptions } from './types.ts';

interface Params extends Distribution {
  readonly length: Cardinality;
}

/** It never opens its input. The workers do, each on a part. */
const operator = defineOperator<Params, State>({
  op: 'distribute',
  traits: { keepsElements: true, makesRows: true },
  cardinality: ({ length }) => length,
  identity: ({ sharding, consumer, isDivided, splitSize, seed, ordered, lanes }) => ({
    share: isDivided ? { sharding, ...consumer } : null,
    turns: ordered ? lanes : null,
    splitSize,
    seed,
  }),
  hasOpenOrder: ({ ordered }) => !ordered,
  forShare() {
    throw invalidArgument(
      'Cannot shard the pipeline at a hint that distribute() answers. Give that sharding and consumer.',
    );
  },
  open: (context, distribution, state) => new DistributeCursor(context, distribution, state),
});

/**
 * Runs a pipeline on the workers of a broker. Each element arrives exactly once, whatever fails, and
 * the result can be chained, saved and restored like any dataset.
 */
export function distribute<T>(dataset: Dataset<T>, options: DistributeOptions): Dataset<T> {
  const root = checkDataset(dataset, "distribute's first argument");
  checkIsOptions(options);
  const body = bodyOf(root);
  const distributed = createNode(operator, {
    inputs: [body],
    options: { ...options, redis: new WithheldUrl() } as NodeOptions,
    known: [...SERVICE_OPTIONS, 'sharding', 'consumer', 'ordered'],
    params() {
      const distribution = checkDistribution(body, options);
      return { ...distribution, length: lengthOf(distribution) };
    },
  });
  // A final ignoreErrors stays with the consumer, where it can count and report all failures.
  const drop = (input: Node, node: Node): Node => copyOf(node, { inputs: [input] });
  return Dataset.wrap(finalTolerantNodes(root).reduce(drop, distributed));
}

/** Stands in the node's settings, so that no stored or printed pipeline can hold the password. */
class WithheldUrl {}

function lengthOf({ root, splitSize, isDivided }: Distribution): Cardinality {
  const { areRegrouped } = checkPipeline(root, { splitSize });
  if (root.cardinality === Infinity)
    return isDivided && splitSize === Infinity ? 'unknown' : Infinity;
  return isDivided || areRegrouped ? 'unknown' : root.cardinality;
}
