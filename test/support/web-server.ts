import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Answer {
  readonly status: number;
  readonly headers?: Readonly<Record<string, string | string[] | number | undefined>>;
  readonly body?: Buffer;
  /** After this many bytes of the body, or at -1 before the head, the connection is dropped. */
  readonly cutAt?: number | undefined;
  /** At `cutAt` it falls silent instead. */
  readonly stalls?: boolean;
}

export type Handler = (request: IncomingMessage) => Answer | Promise<Answer>;

/** An HTTP server on 127.0.0.1 whose answers may be cut. */
export class WebServer {
  handler: Handler;
  readonly requests: IncomingMessage[] = [];
  readonly #server = createServer((...exchange) => void this.#serve(...exchange));

  private constructor(handler: Handler) {
    this.handler = handler;
  }

  static async start(handler: Handler): Promise<WebServer> {
    const server = new WebServer(handler);
    await once(server.#server.listen(0, '127.0.0.1'), 'listening');
    return server;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  async stop(): Promise<void> {
    this.#server.close().closeAllConnections();
    await once(this.#server, 'close');
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.requests.push(request);
    let answer: Answer;
    try {
      answer = await this.handler(request);
    } catch {
      return void response.destroy();
    }
    const { status, headers = {}, body = Buffer.alloc(0), cutAt, stalls } = answer;
    const cut = (): void => {
      if (!stalls) response.destroy();
    };
    if (cutAt === -1) return cut();
    const given = Object.entries(headers).filter(([, value]) => value !== undefined);
    response.writeHead(status, Object.fromEntries(given));
    if (cutAt === undefined || cutAt >= body.length) response.end(body);
    else response.write(body.subarray(0, cutAt), cut);
  }
}

export interface Manners {
  readonly ignoresRanges?: boolean;
  readonly hidesLength?: boolean;
  readonly tag?: 'strong' | 'weak' | 'none';
  readonly encoding?: string;
}

const tags = new WeakMap<Buffer, string>();

/** Serves files by their paths, which have no "/" at the start. */
export function serveFiles(files: ReadonlyMap<string, Buffer>, manners: Manners = {}): Handler {
  const { ignoresRanges, hidesLength, tag = 'strong', encoding } = manners;
  return ({ url, headers: { range = '' } }) => {
    const file = files.get(decodeURIComponent(url!.slice(1).split('?')[0]));
    if (file === undefined) return { status: 404 };
    if (!tags.has(file)) tags.set(file, `"${createHash('md5').update(file).digest('hex')}"`);
    const [, first, last] = (!ignoresRanges && /^bytes=(\d+)-(\d*)$/.exec(range)) || [];
    const start = Number(first ?? 0);
    if (first !== undefined && start >= file.length) return { status: 416 };
    const body = file.subarray(start, last ? Number(last) + 1 : undefined);
    const headers = {
      etag: { strong: tags.get(file), weak: `W/${tags.get(file)}`, none: undefined }[tag],
      'content-encoding': encoding,
      'content-length': hidesLength ? undefined : body.length,
      'content-range': first && `bytes ${start}-${start + body.length - 1}/${file.length}`,
    };
    return { status: first === undefined ? 200 : 206, headers, body };
  };
}

/** Passes each request on, unchanged, to another port of this machine. */
export function forwardTo(port: number): Handler {
  return async (incoming) => {
    const { method, url: path, headers } = incoming;
    const sent = await buffer(incoming);
    const outgoing = request({ host: '127.0.0.1', port, method, path, headers }).end(sent);
    const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
    return {
      status: response.statusCode!,
      headers: response.headers,
      body: await buffer(response),
    };
  };
}

export function delayed(handler: Handler, ms: number): Handler {
  return async (request) => {
    await sleep(ms);
    return handler(request);
  };
}

/** Drops this share of the connections after the request has had its effect: some before the head. */
export function cutting(handler: Handler, share: number): Handler {
  return async (request) => {
    const answer = await handler(request);
    if (Math.random() >= share) return answer;
    const length = answer.body?.length ?? 0;
    const isEarly = length === 0 || Math.random() < 0.25;
    return { ...answer, cutAt: isEarly ? -1 : Math.floor(Math.random() * length) };
  };
}
