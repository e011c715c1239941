import type { Checkpoint } from '../../checkpoint/encoding.ts';
import { bodyOf } from '../../checkpoint/fingerprint.ts';
import { emptyNotes } from '../../graph/journal.ts';
import type { Mark, SettledMark } from '../../graph/mark.ts';
import { nodesOf } from '../../graph/node.ts';
import type { Node, Share } from '../../graph/operator.ts';
import { finalTolerantNodes } from '../final-drops.ts';
import { UNORDERED } from '../streams/unordered-stage.ts';
import { checkAgreement } from './agreement.ts';
import { cannotResume } from './policy.ts';

/** How a pass under the data policy begins. */
export interface DataStart {
  /** A final `ignoreErrors` runs before the deal, so that failures take no host's turn. */
  readonly dropsFirst: boolean;
  readonly from: SettledMark | undefined;
}

/**
 * Dropping first keeps the hosts in step, but each then has to run every element to see if it
 * fails. So a pipeline that ends in a function deals first, unless it is to be even.
 */
export function startDealing(
  root: Node,
  share: Share,
  even: boolean,
  restored: Checkpoint | undefined,
): DataStart {
  const droppers = finalTolerantNodes(root);
  const hasDroppedFirst = droppers.length > 0 && restored?.mark.op === droppers[0].op;
  const isWanted = even || (!restored && !endsInFunction(root));
  const dropsFirst = droppers.length > 0 && (hasDroppedFirst || isWanted);
  if (share.count > 1) checkAgreement(root, dropsFirst ? [] : droppers);
  if (restored === undefined) return { dropsFirst, from: undefined };
  checkElastic(restored, share);
  const added = dropsFirst && !hasDroppedFirst ? droppers : [];
  return { dropsFirst, from: added.reduce<SettledMark>(beneath, restored) };
}

const endsInFunction = (root: Node): boolean => bodyOf(root).operator.traits?.isOneToOne === true;

/** Whether a final `ignoreErrors` changes which host gets what, so that all must have it or none. */
export function dropsMoveElements(root: Node, even: boolean): boolean {
  if (finalTolerantNodes(root).length === 0) return false;
  return (
    even ||
    !endsInFunction(root) ||
    nodesOf(root).some(({ operator }) => operator.collation !== undefined)
  );
}

/** The mark of a step that has so far passed on everything. */
function beneath({ mark, notes }: SettledMark, { op }: Node): SettledMark {
  const position = mark.position + mark.skip;
  return {
    mark: { op, position, skip: 0, state: undefined, inputs: [[0, mark]] },
    notes: notes && { ...emptyNotes(), inputs: new Map([[0, notes]]) },
  };
}

const isUnordered = ({ op, inputs }: Mark): boolean =>
  op === UNORDERED || inputs.some(([, input]) => isUnordered(input));

function checkElastic({ mark, shard, dropped }: Checkpoint, { count, index }: Share): void {
  if (isUnordered(mark)) {
    throw cannotResume('a step ran with { ordered: false }, so only one host can go on from it.');
  }
  if (shard === undefined || shard.count === 1 || dropped.length === 0) return;
  if (shard.count === count && shard.index === index) return;
  throw cannotResume(
    `only shard ${shard.index} of ${shard.count} can resume it. Each host dropped its own ` +
      'failures, so they were not in step. With { even: true } they are.',
  );
}
