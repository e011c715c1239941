import { fold, withInputs } from '../derive.ts';
import type { Node } from '../operator.ts';
import { removeNoOps } from './remove-no-ops.ts';
import { selectFirst } from './select-first.ts';

/**
 * Gives what to run in a node's place, or undefined to leave it. The node's inputs have been
 * rewritten already. It must change no output, no random draw and no mark.
 */
export type Rewrite = (node: Node) => Node | undefined;

const REWRITES: readonly Rewrite[] = [removeNoOps, selectFirst];

/** The graph to run. `onFired` hears of each rewrite that changed it. */
export function rewrite(root: Node, onFired?: (rewrite: Rewrite, node: Node) => void): Node {
  return fold<Node>(root, (written, inputs) =>
    REWRITES.reduce(
      (node, rule) => {
        const replacement = rule(node);
        if (replacement !== undefined) onFired?.(rule, written);
        return replacement ?? node;
      },
      withInputs(written, inputs),
    ),
  );
}
