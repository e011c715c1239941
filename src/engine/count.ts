import { nodesOf } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { finalTolerantNodes } from './final-drops.ts';
import { PassIterator } from './iterator.ts';
import { Pass, type IteratorOptions } from './pass.ts';

export const isEndless = (root: Node): boolean =>
  root.cardinality === Infinity &&
  !nodesOf(root).some(({ operator, params }) => operator.mayEndEarly?.(params));

/** Counts by skipping, which runs no function that the count does not depend on. It is not a pass. */
export async function countElements(root: Node, options: IteratorOptions): Promise<number> {
  // Which elements are dropped, or whether a failure reaches the end, only reading them can tell.
  const skipped = finalTolerantNodes(root).length > 0 ? undefined : await skipAll(root, options);
  if (skipped !== undefined) return skipped;
  let count = 0;
  for await (const chunk of new PassIterator(new Pass(root, options)).chunks())
    count += chunk.length;
  return count;
}

/** Undefined if a failure turned up on the way. */
async function skipAll(root: Node, options: IteratorOptions): Promise<number | undefined> {
  const pass = new Pass(root, options);
  const { signal } = pass;
  const hasNoEnd = isEndless(root);
  const skip = async (): Promise<number | undefined> => {
    await pass.prepare();
    const { stream, feed } = pass.course;
    const count = await (hasNoEnd ? stream.skip(1) : feed.skipAll());
    if (pass.run.hasDiscardedFailure) return undefined;
    await pass.run.reports.flush();
    return hasNoEnd && count > 0 ? Infinity : count;
  };
  try {
    signal?.throwIfAborted();
    return await new Promise((resolve, reject) => {
      signal?.addEventListener('abort', () => reject(signal.reason), { signal: pass.run.signal });
      skip().then(resolve, reject);
    });
  } finally {
    pass.close();
    await pass.run.cleanedUp();
  }
}
