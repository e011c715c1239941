import { until, whenReady, type Awaitable } from '../awaitable.ts';
import { digest } from '../digest.ts';
import { CHUNK_LIMIT, Failure, isFailure, type Chunk } from '../graph/chunk.ts';
import type { Mark } from '../graph/mark.ts';
import { createNode } from '../graph/node.ts';
import {
  defineOperator,
  type Cardinality,
  type Cursor,
  type CursorContext,
  type Node,
  type Origin,
} from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { Picks } from '../graph/picks.ts';
import { sameCardinality } from './support/cardinality.ts';
import { indexedCursor } from './support/indexed.ts';

interface Contents {
  readonly elements: Chunk;
  /** The input's first mark, which knows the failures that a refill has to follow. */
  readonly start: Mark;
}

/** A restored checkpoint gives the origin alone, and the next pass fills the cache under it. */
interface Store {
  origin?: Origin | undefined;
  contents?: Contents | undefined;
}

interface Params {
  readonly store: Store;
  /** For the hosts that have read only their own part in this process. */
  readonly byShare: Map<string, Store>;
  readonly length: Cardinality;
}

const isSame = (a: Origin | undefined, b: Origin | undefined): boolean =>
  a === b || digest(a) === digest(b);

function serve(context: CursorContext, { elements, start }: Contents): Cursor<never> {
  // Each epoch's failure is reported and dismissed on its own.
  const at = (position: number): unknown => {
    const element = elements[position];
    if (!isFailure(element) || element.isGap) return element;
    return new Failure(element.error);
  };
  return { ...indexedCursor(context, elements.length, at), inputMark: () => start };
}

function fill(
  context: CursorContext,
  origin: Origin,
  length: Cardinality,
  onComplete: (contents: Contents) => void,
): Cursor<never> {
  const input = context.openInput(0, { origin });
  const contents = { elements: [] as Chunk, start: input.mark() };
  const { elements } = contents;
  let isComplete = false;

  function keep(chunk: Chunk): Chunk {
    for (const element of chunk) elements.push(element);
    if (!isComplete && (chunk.length === 0 || elements.length === length)) {
      isComplete = true;
      onComplete(contents);
    }
    return chunk;
  }

  /** After a restore, what the consumer has had already is read again for the later epochs. */
  function step(limit: number): Awaitable<Chunk | undefined> {
    const behind = Math.min(context.position - elements.length, CHUNK_LIMIT);
    if (behind === 0) return whenReady(input.pull(limit), keep);
    const all = new Picks(Array.from({ length: behind }, (_, offset) => offset));
    return whenReady(input.replay(behind, all), () => {
      context.discard(keep(all.found));
      return undefined;
    });
  }

  return { pull: (limit) => until(() => step(limit)), inputMark: () => contents.start };
}

const operator = defineOperator<Params, Origin>({
  op: 'cache',
  traits: { keepsElements: true, goesByPosition: true, isSeparable: true },
  cardinality: sameCardinality,
  identity: () => null,
  forShare({ byShare }, { count, index }, [input]) {
    const name = `${index}/${count}`;
    if (!byShare.has(name)) byShare.set(name, {});
    return { store: byShare.get(name)!, byShare, length: input.cardinality };
  },
  remember: ({ store }) => store.origin,
  recall({ store }, origin) {
    if (!isSame(store.origin, origin as Origin | undefined)) store.contents = undefined;
    store.origin = origin as Origin | undefined;
  },
  open(context, { store, length }, restored) {
    // Later rounds of this run may use what was read ahead, but later passes may not.
    const own = context.perRun<Store>(() => {
      const common = context.commonOrigin();
      const origin = common && (restored ?? common);
      return origin === undefined || isSame(origin, store.origin) ? { ...store } : { origin };
    });
    const origin = restored ?? own.origin ?? context.origin();
    const cursor =
      own.contents !== undefined && isSame(origin, own.origin)
        ? serve(context, own.contents)
        : fill(context, origin, length, (contents) => {
            Object.assign(own, { origin, contents });
            context.whenConsumed(() => Object.assign(store, { origin, contents }));
          });
    return { ...cursor, state: () => origin };
  },
});

/** Keeps the elements in memory once they have all been read, and serves later epochs from there. */
export function cache(input: Node, options: NodeOptions): Node {
  return createNode(operator, {
    inputs: [input],
    options,
    known: ['key'],
    params: () => ({ store: {}, byShare: new Map(), length: input.cardinality }),
  });
}
