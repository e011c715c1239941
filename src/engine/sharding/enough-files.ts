import { MillraceError } from '../../errors.ts';
import { Journal } from '../../graph/journal.ts';
import type { Node } from '../../graph/operator.ts';
import { open } from '../open.ts';
import { planAside } from '../planner.ts';
import type { Scope } from '../scope.ts';

/** The error for the first list that has no file for some host. Every host finds the same. */
export async function findShortList(
  lists: readonly Node[],
  hosts: number,
  scope: Scope,
): Promise<MillraceError | undefined> {
  for (const list of lists) {
    const files = await countUpTo(hosts, list, scope);
    if (files === hosts) continue;
    return new MillraceError(
      'ERR_INVALID_ARGUMENT',
      `Cannot shard the pipeline by file: ${list.name} has ${files} file${files === 1 ? '' : 's'} ` +
        `for ${hosts} shards. Use the 'data' policy, or split the data into more files.`,
      { node: list.name },
    );
  }
  return undefined;
}

async function countUpTo(most: number, list: Node, scope: Scope): Promise<number> {
  if (list.cardinality !== 'unknown') return Math.min(most, list.cardinality);
  const opening = { scope: { ...scope, effects: [] }, journal: new Journal(), mark: undefined };
  const stream = open(planAside(list, false), opening);
  try {
    return await stream.skip(most);
  } finally {
    stream.close();
  }
}
