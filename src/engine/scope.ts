import { placesOf } from '../graph/node.ts';
import type { FileListener, InputOptions, Node, Origin } from '../graph/operator.ts';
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
  readonly keyOf: (node: Node) => Key;
  /** Effects of the pull in progress. Whatever holds its elements back takes these with them. */
  readonly effects: Effect[];
  readonly onFile?: FileListener | undefined;
}

/** Gives each node of a graph its own key, by its place. */
export function keysByPlace(root: Node, getKey: () => Key): Scope['keyOf'] {
  let places: Map<Node, number> | undefined;
  return (node) => {
    places ??= new Map(placesOf(root).map((each, place) => [each, place]));
    return deriveKey(getKey(), places.get(node)!);
  };
}

/** The key of the draws that a node's function makes in this epoch. */
export function siteKey(scope: Scope, node: Node): Key {
  return deriveKey(scope.keyOf(node), scope.epoch);
}

/** An inner dataset is built anew for every call, so its keys come from the call that made it. */
export function innerScope(
  outer: Pick<Scope, 'run' | 'round' | 'effects' | 'onFile'>,
  root: Node,
  getSiteKey: () => Key,
  position: number,
): Scope {
  const keyOf = keysByPlace(root, () => deriveKey(getSiteKey(), position));
  const { run, round, effects, onFile } = outer;
  return { run, round, effects, onFile, epoch: 0n, keyOf };
}

export function originOf({ epoch, round, keyOf }: Scope, root: Node): Origin {
  return { epoch, round, keys: drawingNodes(root).map(keyOf) };
}

export function inputScope(scope: Scope, root: Node, options: InputOptions): Scope {
  const { repetition, origin } = options;
  if (origin === undefined) return repetition === undefined ? scope : { ...scope, ...repetition };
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
