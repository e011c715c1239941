import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import type { ExecutionContext } from 'ava';
import { HOST } from '../support/servers.ts';

/** Stands between clients and a server, and breaks each connection once `bytes()` have passed. */
export async function unreliableRelay(t: ExecutionContext, port: number, bytes: () => number) {
  const sockets = new Set<Socket>();
  const relay = { url: '', cuts: 0 };
  const server = createServer((client) => {
    const upstream = connect(port, HOST);
    let left = bytes();
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from.setNoDelay());
      from.on('error', () => undefined).on('close', () => to.end());
      from.on('data', (data: Buffer) => {
        if (left <= 0) return;
        to.write(data.subarray(0, left));
        if ((left -= data.length) > 0) return;
        relay.cuts++;
        from.destroy();
      });
    }
  });
  relay.url = await serve(t, server, sockets);
  return relay;
}

/** One address for whichever server is the primary, as a managed broker has. */
export async function endpoint(t: ExecutionContext, port: number) {
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    const upstream = connect(relay.port, HOST);
    for (const socket of [client, upstream]) sockets.add(socket.on('error', () => undefined));
    client.pipe(upstream).pipe(client);
  });
  const relay = { port, url: await serve(t, server, sockets) };
  return relay;
}

async function serve(t: ExecutionContext, server: Server, sockets: Set<Socket>): Promise<string> {
  await once(server.listen(0, HOST), 'listening');
  t.teardown(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `redis://${HOST}:${(server.address() as AddressInfo).port}`;
}
