import { isIP } from 'node:net';
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import type { Redis, RedisOptions } from 'ioredis';
import { invalidArgument, messageOf, MillraceError, type ErrorCode } from '../../errors.ts';
import { ioredis } from './packages.ts';

const DEFAULT_PORT = 6379;
const CONNECT_MS = 10_000;
const OLDEST_VERSION = '6.2';

const REFUSED_LOGIN = /^(WRONGPASS|NOAUTH)\b/;
// Before version 7, an error in a script has other words before its code.
/** Replies from a broker that is starting, busy or full. */
const PASSING = /\b(LOADING|BUSY|OOM|UNBLOCKED|max number of clients)\b/;
const DEMOTED = /\b(READONLY|MASTERDOWN)\b/;
const REFUSED_CERTIFICATE = /CERT|SIGNATURE/;

/** A connection, and what the broker said of itself when it was made. */
export interface Connection {
  readonly redis: Redis;
  /** Differs after a restart or a failover, either of which may have lost the last writes. */
  readonly run: string;
  /** `Infinity` if it has no limit. */
  readonly maxMemory: number;
  readonly usedMemory: number;
}

/** An error that may pass if the same is tried again. */
export class Outage extends MillraceError {
  readonly mayPass = true;
}

export const mayPass = (error: MillraceError): boolean => 'mayPass' in error;

/** A Valkey or Redis server. Its password is in a private field, which nothing prints or stores. */
export class Broker {
  /** The URL without its user and password. */
  readonly name: string;
  readonly #options: RedisOptions;

  constructor(given: unknown) {
    const text = typeof given === 'string' || given instanceof URL ? String(given) : '';
    const url = URL.canParse(text) ? new URL(text) : undefined;
    const options = url && optionsOf(url);
    if (url === undefined || options === undefined) {
      // Where the URL is not valid, there is no telling which part of it is the password.
      throw invalidArgument(
        'redis must be a URL of the form redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or ' +
          'rediss:// for TLS. Percent-encode any of / ? # % @ in the password.',
      );
    }
    this.name = `${url.protocol}//${url.hostname}:${options.port}`;
    this.#options = options;
  }

  /** Connects once, and checks the broker's settings. `options` may ask to reconnect from then on. */
  async connect(options: RedisOptions = {}, timeoutMs = CONNECT_MS): Promise<Connection> {
    const redis = new (ioredis().Redis)({
      ...this.#options,
      maintNotifications: 'disabled',
      disableClientInfo: true,
      disconnectTimeout: 0,
      connectTimeout: timeoutMs,
      ...options,
      lazyConnect: true,
      retryStrategy: null,
    } as RedisOptions & { replyMapping?: 'legacy' });
    // What `connect` rejects with says only that the connection is closed.
    let firstError: unknown;
    redis.on('error', (error) => (firstError ??= error));
    try {
      await this.answer(redis.connect(), timeoutMs);
      if (firstError !== undefined) throw firstError;
      const connection = { redis, ...this.#check(await this.answer(redis.info(), timeoutMs)) };
      // BullMQ copies these. It gives up for good on a lazy copy whose first connection breaks.
      Object.assign(redis.options, { lazyConnect: false, retryStrategy: options.retryStrategy });
      return connection;
    } catch (error) {
      redis.disconnect();
      throw this.explain(firstError ?? error);
    }
  }

  /** It comes back after a break, and looks for a new primary if this one is demoted or falls silent. */
  async connectForGood(retryMs: number, silenceMs: number): Promise<Redis> {
    const { redis } = await this.connect({
      maxRetriesPerRequest: null,
      retryStrategy: () => retryMs,
      socketTimeout: silenceMs,
      reconnectOnError: ({ message }) => DEMOTED.test(message),
    });
    return redis;
  }

  /** Rejects if the broker is frozen or cut off. The client's own timeout would keep the process alive. */
  answer<T>(reply: Promise<T>, timeoutMs: number): Promise<T> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(new Error(`no answer in ${timeoutMs / 1000} s.`));
      // A reply that came while this thread was busy is read first.
      const timer = setTimeout(() => setImmediate(giveUp), timeoutMs).unref();
      void reply.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  /** The client's own errors may hold the command that logged in, so none is passed on. */
  explain(thrown: unknown): MillraceError {
    if (thrown instanceof MillraceError) return thrown;
    const { name, code = '' } = Object(thrown) as NodeJS.ErrnoException;
    const { password } = this.#options;
    const text = messageOf(thrown) || code;
    const said = password ? text.replaceAll(password, '***') : text;
    if (REFUSED_LOGIN.test(text)) {
      const problem = password ? 'refused the user name or password' : 'needs a password';
      return this.#refusal('ERR_INVALID_ARGUMENT', `${problem}. Put the right ones in its URL.`);
    }
    if (REFUSED_CERTIFICATE.test(code)) {
      const advice = 'If your own authority signed it, name that in NODE_EXTRA_CA_CERTS.';
      const problem = `has a certificate that is not trusted: ${said}. ${advice}`;
      return this.#refusal('ERR_INVALID_ARGUMENT', problem);
    }
    if (name === 'ReplyError' && !PASSING.test(text) && !DEMOTED.test(text)) {
      return this.#refusal('ERR_INVALID_ARGUMENT', `refused a command: ${said}`);
    }
    return new Outage('ERR_NOT_FOUND', `Cannot reach the broker at ${this.name}: ${said}`);
  }

  #check(info: string): Omit<Connection, 'redis'> {
    const field = (name: string): string | undefined =>
      new RegExp(`^${name}:(.*?)\\r?$`, 'm').exec(info)?.[1];
    const version = field('redis_version') ?? OLDEST_VERSION;
    if (version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) < 0) {
      const problem = `has version ${version}, and millrace needs ${OLDEST_VERSION} or later.`;
      throw this.#refusal('ERR_UNSUPPORTED', problem);
    }
    if (field('cluster_enabled') === '1') {
      throw this.#refusal('ERR_UNSUPPORTED', 'is part of a cluster. Use a single server.');
    }
    const policy = field('maxmemory_policy') ?? 'noeviction';
    if (policy !== 'noeviction') {
      const problem = `has the eviction policy ${policy}, which could lose data. Set maxmemory-policy to noeviction.`;
      throw this.#refusal('ERR_INVALID_ARGUMENT', problem);
    }
    return {
      run: field('run_id') ?? 'unknown',
      maxMemory: Number(field('maxmemory')) || Infinity,
      usedMemory: Number(field('used_memory')) || 0,
    };
  }

  #refusal(code: ErrorCode, problem: string): MillraceError {
    return new MillraceError(code, `The broker at ${this.name} ${problem}`);
  }
}

function optionsOf(url: URL): RedisOptions | undefined {
  const { protocol, hostname, pathname, search, hash } = url;
  const isPlain = /^\/?\d*$/.test(pathname) && search + hash === '' && hostname !== '';
  if (!/^rediss?:$/.test(protocol) || !isPlain) return undefined;
  const host = hostname.replace(/^\[|\]$/g, '');
  try {
    return {
      host,
      port: Number(url.port || DEFAULT_PORT),
      db: Number(pathname.slice(1)),
      username: decodeURIComponent(url.username) || undefined,
      password: decodeURIComponent(url.password) || undefined,
      tls: protocol === 'rediss:' ? { servername: isIP(host) ? undefined : host } : undefined,
    };
  } catch {
    return undefined;
  }
}
