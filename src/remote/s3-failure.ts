import { STATUS_CODES } from 'node:http';
import type { S3ServiceException } from '@aws-sdk/client-s3';
import { breakdown, refusal, RemoteError } from './failure.ts';

export type ClientError = Error &
  Partial<S3ServiceException> & {
    readonly code?: string;
    readonly $metadata?: { readonly clockSkewCorrected?: true };
  };

/** These may come in the body of a 200, for which each version of the SDK makes up another status. */
const STATUSES = new Map([
  ['InternalError', 500],
  ['ServiceUnavailable', 503],
  ['SlowDown', 503],
  ['NoSuchUpload', 404],
  ['ConditionalRequestConflict', 409],
  ['PreconditionFailed', 412],
]);

const TRANSIENT = new Set([
  'RequestTimeout',
  'RequestTimeTooSkewed',
  'ConditionalRequestConflict',
  'OperationAborted',
]);

/** An answer to HEAD has no body to name the error. */
const NAMELESS = /^(?:Unknown|\d+$|NotFound$)/;

/** A new bucket gives 307 for a while, and one in a region that needs opting in gives 400. */
const MISDIRECTED = [301, 307, 400];

/** The bucket's region, if the request may have failed for going to another. */
export function regionIn({ $response }: ClientError): string | undefined {
  const isMisdirected = MISDIRECTED.includes($response?.statusCode ?? 0);
  return isMisdirected ? $response?.headers['x-amz-bucket-region'] : undefined;
}

export const hasExpired = ({ name }: ClientError): boolean => name === 'ExpiredToken';

export function translate(error: ClientError, hadCredentials: boolean): RemoteError {
  if (error instanceof RemoteError) return error;
  const { name, message, code, $metadata, $response } = error;
  if (name === 'CredentialsProviderError') return noCredentials(error, hadCredentials);
  const status = STATUSES.get(name) ?? $response?.statusCode;
  if (status === undefined) {
    if (code !== undefined && code !== 'ERR_INVALID_URL') return breakdown(error);
    const text = `the S3 client refused the request (${message}). Check the AWS_ settings.`;
    return new RemoteError('ERR_INVALID_ARGUMENT', text, { reason: name });
  }
  // What is not the service's own error is a body that was cut, or that a proxy wrote.
  const isNamed = error.$fault !== undefined && !NAMELESS.test(name);
  // While this machine's clock is off, the SDK says so of every error, whatever its cause.
  const isSkewed = !isNamed && status === 403 && $metadata?.clockSkewCorrected;
  return refusal(status, isNamed ? `${name}: ${message}` : (STATUS_CODES[status] ?? name), {
    ...(isNamed && (status !== 404 || name === 'NoSuchBucket') && { reason: name }),
    isTransient:
      status < 300 || TRANSIENT.has(name) || isSkewed || (hadCredentials && hasExpired(error)),
    retryAfter: $response?.headers['retry-after'],
  });
}

/** A role's credentials lapse every few hours, and what renews them may be away for a moment. */
function noCredentials({ name, message }: Error, isRenewal: boolean): RemoteError {
  if (isRenewal) {
    const text = `the credentials could not be renewed (${message}).`;
    return new RemoteError('ERR_TIMEOUT', text, { reason: name, isTransient: true });
  }
  const text =
    `no credentials were found (${message}). Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, ` +
    'or AWS_PROFILE, or for a public bucket MILLRACE_S3_ANONYMOUS=true.';
  return new RemoteError('ERR_INVALID_ARGUMENT', text, { reason: name });
}
