import { kernelOf } from '../../graph/functions.ts';
import { callOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { isPast } from '../../tensorflow/datasets/helpers.ts';
import { groupSizeOf } from './sizes.ts';

const NEEDS_ALL = 'depends on all of its input, and each split would see only a part';

/**
 * Why a step would mean something else if it ran on each split of its input apart. It is stricter
 * than `isSeparable`, which speaks of a few hosts that each run their part to its end.
 */
export function obstacleOf(node: Node, hasWholeGroups: boolean): string | undefined {
  const { op, operator, params, inputs, settings } = node;
  if (inputs.length === 0) return 'is a source that can only be read from its start';
  if (operator.isNoOp?.(params)) return undefined;
  if (!operator.traits?.isSeparable || op === 'globalShuffle') return NEEDS_ALL;
  // That is how an imported graph skips the records of files.
  if (kernelOf(callOf(node)?.fn)?.definition === kernelOf(isPast)!.definition) return NEEDS_ALL;
  if (op === 'window' && groupSizeOf(node) === undefined) {
    return 'has windows that would lie across splits';
  }
  if (op === 'sample' && settings.seed !== undefined) {
    return 'has a seed, by which it picks positions in all of its input';
  }
  if ((operator.tolerance?.(params).limit ?? Infinity) < Infinity) {
    return 'has a limit, which each split would count by itself';
  }
  if (settings.dropRemainder === true && !(hasWholeGroups && groupSizeOf(node) !== undefined)) {
    return 'would drop a remainder at the end of each split';
  }
  return undefined;
}
