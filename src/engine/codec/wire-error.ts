import { MillraceError, show, type ErrorCode, type ErrorDetails } from '../../errors.ts';
import { cloneUnshared } from './unshare.ts';

/** A thrown value in a form that survives cloning, which would drop an error's name and code. */
export type WireError =
  | { readonly value: unknown }
  | {
      readonly name: string;
      readonly message: string;
      readonly stack: string | undefined;
      readonly fields: Readonly<Record<string, unknown>>;
      readonly cause: WireError | undefined;
    };

const MAX_CAUSES = 8;
const BUILT_IN = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

function cloneable(value: unknown): unknown {
  try {
    return cloneUnshared(value);
  } catch {
    return show(value);
  }
}

export function toWire(thrown: unknown, depth = 0): WireError {
  if (!(thrown instanceof Error)) return { value: cloneable(thrown) };
  const { name, message, stack, cause } = thrown;
  const fields = Object.entries(thrown).filter(([key]) => key !== 'cause');
  if (thrown instanceof DOMException) fields.push(['code', thrown.code]);
  return {
    name,
    message,
    stack,
    fields: Object.fromEntries(fields.map(([key, value]) => [key, cloneable(value)])),
    cause: cause === undefined || depth === MAX_CAUSES ? undefined : toWire(cause, depth + 1),
  };
}

export function fromWire(wire: WireError): unknown {
  if ('value' in wire) return wire.value;
  const { name, message, stack, fields } = wire;
  const cause = wire.cause && fromWire(wire.cause);
  if (name === 'MillraceError') {
    const details = { ...(fields as ErrorDetails), cause };
    return Object.assign(new MillraceError(fields.code as ErrorCode, message, details), { stack });
  }
  const ErrorClass = BUILT_IN.find((builtIn) => builtIn.name === name) ?? Error;
  const error = new ErrorClass(message, wire.cause && { cause });
  if (error.name !== name) error.name = name;
  return Object.assign(error, fields, { stack });
}
