import type { Node, Share } from '../graph/operator.ts';

/** Each shard counts its own passes, so that hosts which share a process stay in one epoch. */
const nextEpochs = new WeakMap<Node, Map<string, number>>();

const nameOf = (share: Share | undefined): string => (share ? `${share.index}/${share.count}` : '');

export function nextEpoch(root: Node, share: Share | undefined): number {
  return nextEpochs.get(root)?.get(nameOf(share)) ?? 0;
}

/** Makes the next pass over a dataset a new epoch: the one after `epoch`, if that is given. */
export function countPass(
  root: Node,
  share: Share | undefined,
  epoch = nextEpoch(root, share),
): void {
  const epochs = nextEpochs.get(root) ?? new Map<string, number>();
  nextEpochs.set(root, epochs.set(nameOf(share), epoch + 1));
}
