import { messageOf, MillraceError, show } from '../errors.ts';
import { Failure } from '../graph/chunk.ts';
import { labelOf } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { publicName } from '../remote/location.ts';

/** A node as errors name it. */
export interface Culprit {
  readonly name: string;
  /** The name, and where the node was built. */
  readonly label: string;
}

export function culpritOf(node: Node): Culprit {
  let label: string | undefined;
  return {
    name: node.name,
    get label() {
      return (label ??= labelOf(node));
    },
  };
}

/** Gives an error its node and element. Anything but a `MillraceError` was thrown by a user's code. */
export function locate(
  thrown: unknown,
  { name, label }: Culprit,
  index?: number,
  where = index === undefined ? undefined : `element ${index}`,
): MillraceError {
  const own = thrown instanceof MillraceError ? thrown : undefined;
  // A message about a file says where in it, which tells more than a position.
  const place = where === undefined || own?.source ? label : `${label}, ${where}`;
  return new MillraceError(own?.code ?? 'ERR_KERNEL', `${place}: ${messageOf(thrown)}`, {
    node: name,
    index,
    source: own?.source,
    cause: own ? own.cause : thrown,
  });
}

const LONGEST_PATH = 400;

/** The failure of a call. Its message shows the element if that is a path, an id or the like. */
export function failCall(
  thrown: unknown,
  culprit: Culprit,
  index: number,
  element: unknown,
): Failure {
  const isScalar = ['string', 'number', 'bigint'].includes(typeof element) && element !== index;
  const shown = typeof element === 'string' ? publicName(element) : element;
  const isPath = typeof shown === 'string' && shown.length < LONGEST_PATH;
  const about = isScalar ? ` (${isPath ? JSON.stringify(shown) : show(shown)})` : '';
  return new Failure(locate(thrown, culprit, index, `element ${index}${about}`));
}
