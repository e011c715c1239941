import { writtenOf } from '../graph/derive.ts';
import { placesOf } from '../graph/node.ts';
import type { FileListener, InputOptions, Node, Order, Origin } from '../graph/operator.ts';
import { deriveKey, type Key } from '../random/seeds.ts';
import type { Run } from './run.ts';

/** Work that waits for the consumer to receive an element. */
export type Effect = () => void;

/** The circumstances in which a stream is opened. */
export interface Scope {
  readonly run: Run;
  readonly epoch: bigint;
  /** What functions see as `context.epoch`. */
  readonly round: number;
  /** Of a node as written. */
  readonly keyOf: (node: Node) => Key;
  /** Effects of the pull in progress. Whatever holds its elements back takes these with them. */
  readonly effects: Effect[];
  readonly onFile?: FileListener | undefined;
  /** Which of this stream's positions this host needs, if not all. */
  readonly needs?: Needs | undefined;
  readonly order?: Order | undefined;
  /** Whether other hosts run the same pipeline, or did when its checkpoint was saved. */
  readonly hasPeers?: boolean;
  /** In an inner dataset: the node of the outermost graph that it is opened for. */
  readonly host?: Node | undefined;
}

export type Needs = (position: number) => boolean;

/** Gives each node of a graph its own key, by its place. */
export function keysByPlace(root: Node, getKey: () => Key): Scope['keyOf'] {
  let places: Map<Node, number> | undefined;
  return (node) => {
    places ??= new Map(placesOf(root).map((each, place) => [each, place]));
    return deriveKey(getKey(), places.get(node)!);
  };
}

/** No two hosts draw alike on their own parts. */
export function nodeKey(scope: Scope, node: Node): Key {
  const key = scope.keyOf(writtenOf(node));
  return node.share === undefined
    ? key
    : deriveKey(deriveKey(key, node.share.count), node.share.index);
}

/** The key of the draws that a node's function makes in this epoch. */
export function siteKey(scope: Scope, node: Node): Key {
  return deriveKey(nodeKey(scope, node), scope.epoch);
}

/** An inner dataset is built anew for every call, so its keys come from the call that made it. */
export function innerScope(
  outer: Pick<Scope, 'run' | 'round' | 'effects' | 'onFile' | 'host'>,
  opener: Node,
  root: Node,
  getSiteKey: () => Key,
  position: number,
): Scope {
  const keyOf = keysByPlace(root, () => deriveKey(getSiteKey(), position));
  const { run, round, effects, onFile, host = opener } = outer;
  return { run, round, effects, onFile, host, epoch: 0n, keyOf };
}

export function originOf({ epoch, round, keyOf }: Scope, root: Node): Origin {
  return { epoch, round, keys: drawingNodes(root).map(keyOf) };
}

export function inputScope(outer: Scope, root: Node, options: InputOptions): Scope {
  const { repetition, origin, serves, order } = options;
  const { needs } = outer;
  const scope = {
    ...outer,
    ...repetition,
    needs: needs && serves && ((position: number) => needs(serves(position))),
    order,
  };
  if (origin === undefined) return scope;
  const keys = new Map(drawingNodes(root).map((node, i) => [node, origin.keys[i]]));
  const onFile: FileListener = (path, version) => {
    options.onFile?.(path, version);
    scope.onFile?.(path, version);
  };
  const { epoch, round } = origin;
  return { ...scope, epoch, round, keyOf: (node) => keys.get(node)!, onFile };
}

/** The nodes whose keys matter, in the order of their places. */
export function drawingNodes(root: Node): Node[] {
  return placesOf(root).filter(
    ({ operator }) => operator.traits?.draws ?? operator.call !== undefined,
  );
}
