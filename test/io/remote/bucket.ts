import type { IncomingMessage } from 'node:http';
import { useEndpoint } from '../../support/s3-settings.ts';
import { S3Server } from '../../support/s3.ts';
import { testNeeding } from '../../support/servers.ts';
import { forwardTo, WebServer, type Handler } from '../../support/web-server.ts';

export const test = testNeeding('weed');

export let s3: S3Server;
/** Stands between millrace and the server. The tests' own client goes straight there. */
export let proxy: WebServer;

const meddlers = new Map<string, Handler>();

const folderOf = ({ url }: IncomingMessage): string => /folder-\d+/.exec(url!)?.[0] ?? '';

const nameOf = (folder: string): string => /folder-\d+/.exec(folder)![0];

test.before(async () => {
  s3 = await S3Server.start();
  const forward = forwardTo(s3.port);
  proxy = await WebServer.start((request) => (meddlers.get(folderOf(request)) ?? forward)(request));
  useEndpoint(proxy.url);
});

test.after.always(async () => {
  await proxy?.stop();
  await s3?.stop();
});

/** Has the requests that concern one test's folder answered in another way. */
export function meddle(folder: string, wrap: (forward: Handler) => Handler = (same) => same): void {
  meddlers.set(nameOf(folder), wrap(forwardTo(s3.port)));
}

export const requestsTo = (folder: string): IncomingMessage[] =>
  proxy.requests.filter((request) => folderOf(request) === nameOf(folder));

export const isCommit = ({ method, url }: IncomingMessage): boolean =>
  method === 'PUT' && url!.includes('manifest.json');

export const isCompletion = ({ method, url }: IncomingMessage): boolean =>
  method === 'POST' && url!.includes('uploadId=');

export const xmlError = (status: number, code: string) => ({
  status,
  body: Buffer.from(`<Error><Code>${code}</Code><Message>Not now.</Message></Error>`),
});
