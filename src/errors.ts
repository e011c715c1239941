import { inspect } from 'node:util';

export type ErrorCode =
  | 'ERR_INVALID_ARGUMENT'
  | 'ERR_NOT_FOUND'
  | 'ERR_DATA_LOSS'
  | 'ERR_KERNEL'
  | 'ERR_WORKER_LOST'
  | 'ERR_TIMEOUT'
  | 'ERR_CHECKPOINT_CORRUPT'
  | 'ERR_CHECKPOINT_MISMATCH'
  | 'ERR_LIMIT'
  | 'ERR_UNSUPPORTED';

/** Where in a file an element came from. `line` counts from 1, and `offset` is in bytes. */
export interface ErrorSource {
  readonly path: string;
  readonly line?: number;
  readonly offset?: number;
}

export interface ErrorDetails {
  readonly node?: string | undefined;
  readonly index?: number | undefined;
  readonly source?: ErrorSource | undefined;
  readonly cause?: unknown;
}

// A loader such as tsx can put two copies of this package on one thread, so the classes that users
// handle are recognised by a registered symbol.
const BRAND = Symbol.for('millrace.error');

export class MillraceError extends Error {
  readonly code: ErrorCode;
  /** The name of the operator that failed. */
  readonly node: string | undefined;
  /** The failed element's position in that operator's input. */
  readonly index: number | undefined;
  readonly source: ErrorSource | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.node = details.node;
    this.index = details.index;
    this.source = details.source;
  }

  static {
    Object.defineProperties(this.prototype, {
      name: { value: 'MillraceError', writable: true, configurable: true },
      [BRAND]: { value: true },
    });
  }

  static override [Symbol.hasInstance](value: unknown): value is MillraceError {
    return typeof value === 'object' && value !== null && BRAND in value;
  }
}

export function describeSource({ path, line, offset }: ErrorSource): string {
  if (line !== undefined) return `line ${line} of ${path}`;
  return offset ? `${path} at byte ${offset}` : path;
}

export function invalidArgument(message: string): MillraceError {
  return new MillraceError('ERR_INVALID_ARGUMENT', message);
}

/** What is said of every optional package that is missing. */
export const installAdvice = (user: string, packages: string): string =>
  `${user} needs a package that did not load. Run: npm install ${packages}`;

/** A value as an error message shows it: on one line, and short however large it is. */
export function show(value: unknown): string {
  return inspect(value, {
    depth: 1,
    maxArrayLength: 6,
    maxStringLength: 80,
    breakLength: Infinity,
  });
}

/** The message of whatever was thrown, which need not be an `Error`. */
export function messageOf(thrown: unknown): string {
  if (thrown instanceof Error) return thrown.message;
  return typeof thrown === 'string' ? thrown : show(thrown);
}

/** What can be stored of whatever was thrown. */
export interface CauseSummary {
  readonly name: string | undefined;
  readonly message: string;
  readonly code: string | number | undefined;
}

export function summarizeCause(cause: unknown): CauseSummary {
  const { name, code } = Object(cause) as Record<string, unknown>;
  return {
    name: typeof name === 'string' ? name : undefined,
    message: messageOf(cause),
    code: typeof code === 'string' || typeof code === 'number' ? code : undefined,
  };
}
