import type { Checkpoint, SavedShard } from '../../checkpoint/encoding.ts';
import { MillraceError } from '../../errors.ts';
import type { Node, Share } from '../../graph/operator.ts';
import { checkOrderIsFixed } from './agreement.ts';
import { divideAtHints, divideFiles, type Division } from './divide.ts';
import type { Sharding } from './options.ts';

/** How a pass divides its elements, once the policy and the checkpoint have had their say. */
export interface Arrangement extends Division {
  readonly shard: Omit<SavedShard, 'pending'> | undefined;
}

const ALONE: Share = { count: 1, index: 0 };

export function dealtOut(root: Node, { count, index }: Share = ALONE): Arrangement {
  return { root, lists: [], shard: { policy: 'data', count, index } };
}

export function arrange(
  root: Node,
  sharding: Sharding | undefined,
  restored: Checkpoint | undefined,
): Arrangement {
  const saved = restored?.shard;
  if (restored !== undefined) checkResumable(saved, sharding);
  if (sharding === undefined || sharding.policy === 'off')
    return saved ? dealtOut(root) : { root, lists: [], shard: undefined };
  const { policy, count, index, even } = sharding;
  const share = { count, index };
  if (count > 1) checkOrderIsFixed(root);
  if (policy === 'hint')
    return { root: divideAtHints(root, share), lists: [], shard: { policy, ...share } };
  // Alone there is nothing to divide, and under the data policy more hosts can join later.
  const prefersFiles = restored
    ? saved?.policy === 'file'
    : policy === 'fileOrData' && count > 1 && !even;
  if (policy !== 'file' && !prefersFiles) return dealtOut(root, share);
  const division = divideFiles(root, share, policy === 'file');
  if (!(division instanceof MillraceError))
    return { ...division, shard: { policy: 'file', ...share } };
  if (policy === 'file' || restored) throw division;
  return dealtOut(root, share);
}

function checkResumable(saved: SavedShard | undefined, sharding: Sharding | undefined): void {
  const { policy = 'off', count, index, even } = sharding ?? {};
  if (saved === undefined || saved.policy === 'data') {
    if (policy !== 'file' && policy !== 'hint') return;
    const how = saved ? "under the 'data' policy" : 'with no sharding';
    throw cannotResume(`it was saved ${how}, and cannot go on under '${policy}'. Use 'data'.`);
  }
  const isSamePolicy = (policy === 'fileOrData' && !even ? 'file' : policy) === saved.policy;
  if (isSamePolicy && count === saved.count && index === saved.index) return;
  throw cannotResume(
    `it was saved by shard ${saved.index} of ${saved.count} under the '${saved.policy}' policy, ` +
      "and only that shard can resume it. Checkpoints saved under 'data' resume on any hosts.",
  );
}

export function cannotResume(reason: string): MillraceError {
  return new MillraceError('ERR_CHECKPOINT_MISMATCH', `Cannot restore the checkpoint: ${reason}`);
}
