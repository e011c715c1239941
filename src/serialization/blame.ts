import { messageOf, MillraceError } from '../errors.ts';

/** Gives an error the node that it concerns, unless it has one. */
export function atNode(error: unknown, node: string, label = node): MillraceError {
  const own = error instanceof MillraceError ? error : undefined;
  if (own?.node !== undefined) return own;
  return new MillraceError(own?.code ?? 'ERR_INVALID_ARGUMENT', `${label}: ${messageOf(error)}`, {
    node,
    cause: own ? own.cause : error,
  });
}
