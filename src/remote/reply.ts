import type { Readable } from 'node:stream';

/** A successful answer to a GET, from either kind of server. */
export interface Reply {
  readonly body: Readable;
  readonly length: number | undefined;
  /** Content-Range. It is undefined if the body is the whole file. */
  readonly range: string | undefined;
  readonly tag: string | undefined;
  readonly modified: string | undefined;
  readonly encoding: string | undefined;
}

/** Servers differ in where they put an ETag's quotes. An empty file has none, since its GET is refused. */
export const versionOf = (size: number, validator = ''): string =>
  size === 0 ? '0' : `${size}:${validator.replaceAll('"', '')}`;
