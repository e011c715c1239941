import { invalidArgument, messageOf, show, type MillraceError } from '../../errors.ts';
import { nodeOf } from '../../graph/node.ts';
import { describePath, extendPath } from '../../tensor/structure.ts';

/** Collects the keys that lead to the value while the stack unwinds. */
export class Uncloneable {
  readonly keys: (string | number)[] = [];
  readonly value: unknown;

  constructor(value: unknown) {
    this.value = value;
  }
}

export function cannotCross(thrown: unknown, what: string): MillraceError {
  if (!(thrown instanceof Uncloneable)) {
    return invalidArgument(
      `Reading ${what}, to pass it between threads, threw: ${messageOf(thrown)}`,
    );
  }
  const field = describePath(thrown.keys.reduce<string>(extendPath, ''), 'it');
  const found = nodeOf(thrown.value) ? 'a Dataset' : show(thrown.value);
  return invalidArgument(
    `Cannot pass ${what} between threads: ${field} is ${found}, which cannot be cloned. ` +
      'Use plain data, typed arrays and tensors, or run this step as a closure.',
  );
}
