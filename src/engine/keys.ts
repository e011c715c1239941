import type { Node } from '../graph/operator.ts';
import { deriveKey, toSeedPair, type Key, type Seed } from '../random/seeds.ts';
import { drawingNodes, keysByPlace } from './scope.ts';

/** Keys from restored checkpoints, so that later passes go on as they would have. */
const adoptedKeys = new WeakMap<Node, Key>();

/** Hosts build their nodes apart, and must draw alike all the same. */
const COMMON_SEED = 0;

export function adoptKeys(root: Node, keys: readonly Key[]): void {
  drawingNodes(root).forEach((node, i) => adoptedKeys.set(node, keys[i]));
}

/** The key of each node that draws, in the order of their places. */
export function chooseKeys(root: Node, seed: Seed | undefined, isSharded: boolean): Map<Node, Key> {
  const pair = toSeedPair(seed ?? (isSharded ? COMMON_SEED : undefined));
  const seeded = pair && keysByPlace(root, () => deriveKey(pair[0], BigInt.asUintN(64, pair[1])));
  const keyOf = (node: Node): Key =>
    (seed === undefined ? adoptedKeys.get(node) : undefined) ?? seeded?.(node) ?? node.key;
  return new Map(drawingNodes(root).map((node) => [node, keyOf(node)]));
}
