import http from 'node:http';
import https from 'node:https';
import type { S3, S3ClientConfig } from '@aws-sdk/client-s3';
import { installAdvice } from '../errors.ts';
import { tracked } from '../imports.ts';
import { unsupported } from './failure.ts';
import { currentSettings, flagSetting } from './settings.ts';

/**
 * One client for each region. The SDK can follow a redirect itself, but does so by changing the region
 * of a client that other requests are using, which then fail.
 */
export class Clients {
  /** The buckets that have turned out to lie outside the region of the settings. */
  readonly regions = new Map<string, string>();
  /** Set once the credentials have been good. */
  hasSucceeded = false;
  readonly #byRegion = new Map<string | undefined, Promise<S3>>();

  /** Without a region, it has that of the settings. */
  for(region: string | undefined): Promise<S3> {
    if (!this.#byRegion.has(region)) this.#byRegion.set(region, createClient(region));
    return this.#byRegion.get(region)!;
  }

  /** A client keeps its credentials until this machine's clock says that they are old. */
  forgetCredentials(): void {
    this.#byRegion.clear();
  }
}

let current: { readonly settings: string; readonly clients: Clients } | undefined;

/** This thread's, for the settings as they are now. */
export function currentClients(): Clients {
  const settings = JSON.stringify(currentSettings());
  if (current?.settings !== settings) current = { settings, clients: new Clients() };
  return current.clients;
}

async function createClient(region: string | undefined): Promise<S3> {
  const sdk = await tracked(import('@aws-sdk/client-s3')).catch((cause: unknown) => {
    throw Object.assign(unsupported(installAdvice('S3', '@aws-sdk/client-s3')), { cause });
  });
  const hasEndpoint = Boolean(process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL);
  const config: S3ClientConfig = {
    ...(region !== undefined && { region }),
    forcePathStyle: flagSetting('MILLRACE_S3_PATH_STYLE') ?? hasEndpoint,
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
  const found = await s3.config.region().catch(() => undefined);
  return found || region !== undefined ? s3 : createClient('us-east-1');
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
