import { MillraceError } from '../../errors.ts';
import { fold } from '../../graph/derive.ts';
import type { Node } from '../../graph/operator.ts';

interface Access {
  /** Why there is none, and what to use. */
  readonly obstacle?: string;
  /** A reader whose records all come once, but are numbered otherwise than as written. */
  readonly renumbered?: Node | undefined;
}

/** Refuses a pipeline that cannot give its elements in any order. */
export function checkRandomAccess(root: Node): void {
  const { obstacle } = fold(root, accessOf);
  if (obstacle !== undefined) throw new MillraceError('ERR_UNSUPPORTED', obstacle);
}

function accessOf(node: Node, inputs: Access[]): Access {
  const { name, operator, params } = node;
  const { hasRandomAccess, indexesFiles, isSeparable } = operator.traits ?? {};
  if (indexesFiles) {
    return node.inputs[0].cardinality === Infinity
      ? { obstacle: `${name} has no last file. Put globalShuffle() before repeat().` }
      : { renumbered: operator.interleaves?.(params) ? node : undefined };
  }
  if (!hasRandomAccess) return { obstacle: `${name} has no random access. ${adviceFor(node)}` };
  const worst = inputs.find((input) => input.obstacle) ?? inputs.find((input) => input.renumbered);
  if (!worst?.renumbered || isSeparable) return worst ?? {};
  return {
    obstacle:
      `${name} counts the records of ${worst.renumbered.name}, which come from several files ` +
      'in turn. Leave out cycleLength: a global shuffle mixes all of the files.',
  };
}

function adviceFor({ operator, inputs }: Node): string {
  return inputs.length === 0 || operator.traits?.takesFiles
    ? 'Use shuffle(bufferSize), or write() the elements and shuffle Dataset.load() of them.'
    : 'Put globalShuffle() before it, or use shuffle(bufferSize).';
}
