import { messageOf, MillraceError, type ErrorCode } from '../errors.ts';

interface Details {
  /** What `code` becomes. */
  readonly reason: string;
  readonly status?: number | undefined;
  readonly isTransient?: boolean;
  readonly retryAfter?: string | undefined;
}

/**
 * What went wrong with a server, in the manner of an error from the file system. It never keeps the
 * client's own error, which holds the request and so its secrets.
 */
export class RemoteError extends Error {
  /** ENOENT for a missing object, or else the server's or the system's own word. */
  readonly code: string;
  /** The code of the `MillraceError` that it leads to. */
  readonly kind: ErrorCode;
  readonly status: number | undefined;
  readonly isTransient: boolean;
  readonly retryAfter: string | undefined;

  constructor(kind: ErrorCode, message: string, details: Details) {
    super(message);
    this.code = details.reason;
    this.kind = kind;
    this.status = details.status;
    this.isTransient = details.isTransient ?? false;
    this.retryAfter = details.retryAfter;
  }
}

/** The status of the answer that an error stands for, if there was one. */
export const statusOf = (thrown: unknown): number | undefined =>
  thrown instanceof RemoteError ? thrown.status : undefined;

export const isMissing = (thrown: unknown): boolean =>
  thrown instanceof RemoteError && thrown.code === 'ENOENT';

const THROTTLED = [429, 503];
const TRANSIENT = [408, 500, 502, 504, ...THROTTLED];
const ABSENT = [404, 410];
const FORBIDDEN = [401, 403];

/** An answer that is no success. */
export function refusal(status: number, text: string, details: Partial<Details> = {}): RemoteError {
  const message = `the server answered ${status} (${text.replace(/\.$/, '')}).`;
  const isTransient = details.isTransient === true || TRANSIENT.includes(status);
  const reason = details.reason ?? (ABSENT.includes(status) ? 'ENOENT' : `HTTP_${status}`);
  const kind = kindOf(status, isTransient);
  return new RemoteError(kind, message, { ...details, reason, status, isTransient });
}

function kindOf(status: number, isTransient: boolean): ErrorCode {
  if (THROTTLED.includes(status)) return 'ERR_LIMIT';
  if (isTransient) return 'ERR_TIMEOUT';
  return [...ABSENT, ...FORBIDDEN].includes(status) ? 'ERR_NOT_FOUND' : 'ERR_INVALID_ARGUMENT';
}

const DROPPED =
  /^(?:ECONN\w+|EPIPE|ETIMEDOUT|EAI_AGAIN|E(?:HOST|NET)(?:UNREACH|DOWN)|EADDRNOTAVAIL|ERR_STREAM_PREMATURE_CLOSE|ERR_SOCKET_CONNECTION_TIMEOUT|HPE_\w+)$/;

/** This machine has no room for one more socket. */
const EXHAUSTED = ['EMFILE', 'ENFILE', 'ENOBUFS'];

/** A request that got no whole answer. An unknown host or a bad certificate will not mend by itself. */
export function breakdown(thrown: unknown): RemoteError {
  if (thrown instanceof RemoteError) return thrown;
  const reason = (thrown as NodeJS.ErrnoException | undefined)?.code ?? 'EIO';
  const message = `the connection failed (${messageOf(thrown).trim() || reason}).`;
  if (EXHAUSTED.includes(reason)) {
    return new RemoteError('ERR_LIMIT', message, { reason, isTransient: true });
  }
  const isTransient = DROPPED.test(reason);
  const kind = isTransient ? 'ERR_TIMEOUT' : 'ERR_NOT_FOUND';
  return new RemoteError(kind, message, { reason, isTransient });
}

export const changed = (): RemoteError =>
  new RemoteError('ERR_DATA_LOSS', 'the file changed while it was being read.', {
    reason: 'ESTALE',
  });

export const unsupported = (message: string): RemoteError =>
  new RemoteError('ERR_UNSUPPORTED', message, { reason: 'ENOTSUP' });

export const cutShort = (): RemoteError =>
  unsupported('the server cut its listing short, and gave no way to go on.');

/** An answer that claims to be a success, and lacks what was asked for. */
export const incomplete = (message: string): RemoteError =>
  new RemoteError('ERR_TIMEOUT', message, { reason: 'ECONNRESET', isTransient: true });

/** For a caller that has no better words. `action` follows "Cannot". */
export function explained(thrown: unknown, action: string, path: string): unknown {
  if (!(thrown instanceof RemoteError)) return thrown;
  const details = { source: { path }, cause: thrown };
  return new MillraceError(thrown.kind, `Cannot ${action} ${path}: ${thrown.message}`, details);
}
