import http, { STATUS_CODES, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { refusal, unsupported } from './failure.ts';
import { isHttp } from './location.ts';
import type { Reply } from './reply.ts';

const REDIRECTS = [301, 302, 303, 307, 308];
const MOST_REDIRECTS = 10;

/** `fetch` would decode a body whose ranges count encoded bytes, and refuses a password in a URL. */
export async function getHttp(
  location: string,
  range: string | undefined,
  signal: AbortSignal,
): Promise<Reply> {
  let url = new URL(location);
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    const body = await send(url, range, signal);
    const { statusCode: status = 0, headers } = body;
    if (status === 200 || status === 203 || (status === 206 && headers['content-range'])) {
      const length = headers['content-length'];
      return {
        body,
        length: length === undefined ? undefined : Number(length),
        range: status === 206 ? headers['content-range'] : undefined,
        tag: headers.etag,
        modified: headers['last-modified'],
        encoding: headers['content-encoding'],
      };
    }
    body.destroy();
    if (!REDIRECTS.includes(status) || headers.location === undefined) {
      const retryAfter = headers['retry-after'];
      throw refusal(status, STATUS_CODES[status] ?? 'an unknown status', { retryAfter });
    }
    // Node reads a header as Latin-1, but servers that leave a name unescaped send it in UTF-8.
    url = redirected(url, headers.location.replace(/[\x80-\xFF]/g, escapeByte));
  }
  throw unsupported(`it redirects more than ${MOST_REDIRECTS} times.`);
}

function send(url: URL, range: string | undefined, signal: AbortSignal): Promise<IncomingMessage> {
  const headers = {
    'accept-encoding': 'identity',
    'user-agent': 'millrace',
    ...(range !== undefined && { range }),
  };
  return new Promise((resolve, reject) => {
    const client = url.protocol === 'https:' ? https : http;
    client.get(url, { headers, signal }, resolve).on('error', reject);
  });
}

const escapeByte = (byte: string): string => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`;

/** A password goes only to the origin that it was given for. */
function redirected(from: URL, target: string): URL {
  const to = URL.canParse(target, from.href) ? new URL(target, from) : undefined;
  if (to === undefined || !isHttp(to.href)) throw unsupported('it redirects to no HTTP URL.');
  if (from.protocol === 'https:' && to.protocol === 'http:') {
    throw unsupported('it redirects from HTTPS to HTTP, which is not followed.');
  }
  if (to.origin === from.origin) [to.username, to.password] = [from.username, from.password];
  return to;
}
