import http from 'node:http';
import https from 'node:https';
import type { S3, S3ClientConfig, S3ServiceException } from '@aws-sdk/client-s3';
import { installAdvice } from '../errors.ts';
import { persist, type Effort } from './attempts.ts';
import { breakdown, refusal, RemoteError, unsupported } from './failure.ts';
import { currentSettings, flagSetting } from './settings.ts';

export type Request<T> = (s3: S3, options: { abortSignal: AbortSignal }) => Promise<T>;

let current: { readonly settings: string; readonly client: Promise<S3> } | undefined;

/** This thread's client, for the settings as they are now. */
function client(): Promise<S3> {
  const settings = JSON.stringify(currentSettings());
  if (current?.settings !== settings) current = { settings, client: createClient() };
  return current.client;
}

async function createClient(): Promise<S3> {
  const sdk = await import('@aws-sdk/client-s3').catch((cause: unknown) => {
    throw Object.assign(unsupported(installAdvice('S3', '@aws-sdk/client-s3')), { cause });
  });
  const hasEndpoint = Boolean(process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL);
  const config: S3ClientConfig = {
    forcePathStyle: flagSetting('MILLRACE_S3_PATH_STYLE') ?? hasEndpoint,
    followRegionRedirects: true,
    // The SDK's own retries neither resume a body nor notice a stall.
    maxAttempts: 1,
    // The signature covers each body already, and many other servers refuse these headers.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // Its own agents stop at 50 sockets, and each open compressed file keeps one.
    requestHandler: { httpAgent: http.globalAgent, httpsAgent: https.globalAgent },
    ...(flagSetting('MILLRACE_S3_ANONYMOUS') && {
      credentials: { accessKeyId: '', secretAccessKey: '' },
      signer: { sign: (request) => Promise.resolve(request) },
    }),
  };
  const s3 = quietly(() => new sdk.S3(config));
  const region = await s3.config.region().catch(() => undefined);
  return region === undefined ? new sdk.S3({ ...config, region: 'us-east-1' }) : s3;
}

/** On an older Node, the first client of every thread would print a notice of its end of support. */
function quietly(create: () => S3): S3 {
  const name = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED';
  if (name in process.env) return create();
  process.env[name] = 'true';
  try {
    return create();
  } finally {
    delete process.env[name];
  }
}

/** One attempt. */
export async function tryS3<T>(request: Request<T>, abortSignal: AbortSignal): Promise<T> {
  const s3 = await client();
  try {
    return await request(s3, { abortSignal });
  } catch (error) {
    throw translate(error as ClientError);
  }
}

export const askS3 = <T>(request: Request<T>, effort?: Effort): Promise<T> =>
  persist((signal) => tryS3(request, signal), effort);

type ClientError = Error & Partial<S3ServiceException> & { readonly code?: string };

const TRANSIENT = ['RequestTimeout', 'ConditionalRequestConflict', 'OperationAborted'];
/** An answer to HEAD has no body to name the error. */
const NAMELESS = /^(?:Unknown|\d+$|NotFound$)/;

function translate(error: ClientError): RemoteError {
  const { name, message, code, $metadata, $response } = error;
  const status = $metadata?.httpStatusCode;
  if (name === 'CredentialsProviderError') {
    const advice =
      'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or for a public bucket MILLRACE_S3_ANONYMOUS=true.';
    const text = `no credentials were found (${message}). ${advice}`;
    return new RemoteError('ERR_INVALID_ARGUMENT', text, { reason: name });
  }
  if (status === undefined && code !== undefined && code !== 'ERR_INVALID_URL') {
    return breakdown(error);
  }
  if (status === undefined) {
    const text = `the S3 client refused the request (${message}). Check the AWS_ settings.`;
    return new RemoteError('ERR_INVALID_ARGUMENT', text, { reason: name });
  }
  // What is not the service's own error is a body that was cut, or that a proxy wrote.
  const isNamed = error.$fault !== undefined && !NAMELESS.test(name);
  const isSkewed = ($metadata as { clockSkewCorrected?: true }).clockSkewCorrected;
  return refusal(status, isNamed ? `${name}: ${message}` : (http.STATUS_CODES[status] ?? name), {
    ...(isNamed && (status !== 404 || name === 'NoSuchBucket') && { reason: name }),
    isTransient: status < 300 || TRANSIENT.includes(name) || isSkewed,
    retryAfter: $response?.headers['retry-after'],
  });
}
