import { dirname, isAbsolute, join, posix, resolve } from 'node:path';
import { invalidArgument, show } from '../errors.ts';

// A location is a local path, an `http(s)://` URL, or `s3://BUCKET/KEY` with the key as it is stored.

export const isS3 = (location: string): boolean => /^s3:\/\//i.test(location);
export const isHttp = (location: string): boolean => /^https?:\/\//i.test(location);
export const isRemote = (location: string): boolean => /^(?:s3|https?):\/\//i.test(location);

export function splitS3(location: string): { Bucket: string; Key: string } {
  const [, Bucket, Key] = /^s3:\/\/([^/]*)\/?(.*)$/is.exec(location)!;
  return { Bucket, Key };
}

/** Gives a remote location back if it is well formed. */
export function checkRemote(location: string): string {
  const refuse = (problem: string): never => {
    throw invalidArgument(`Cannot use ${show(publicName(location))}: ${problem}`);
  };
  if (isHttp(location)) return URL.canParse(location) ? location : refuse('it is no valid URL.');
  const { Bucket } = splitS3(location);
  if (/^[\w.-]+$/.test(Bucket)) return `s3${location.slice(2)}`;
  return refuse(
    /[:@]/.test(Bucket)
      ? 'an s3:// URL has no credentials or port. Give those in the AWS_ settings.'
      : 'it must start with the name of a bucket, which takes no wildcards.',
  );
}

/** Only a `URL` escapes a key. */
export function textOf(url: URL): string {
  if (url.protocol !== 's3:') return url.href;
  return url.href.replaceAll(/(?:%[\da-f]{2})+/gi, (escapes) =>
    Buffer.from(escapes.replaceAll('%', ''), 'hex').toString(),
  );
}

/** What messages and stored formats may know of a location: no user, password, query or fragment. */
export function publicName(location: string): string {
  const scheme = /^[a-z][a-z\d+.-]+:\/\//i.exec(location)?.[0];
  if (scheme === undefined) return location;
  const rest = location.slice(scheme.length);
  if (isS3(location)) return scheme + rest.replace(/^[^/]*:.*@|^[^/]*@/s, '');
  // Where a password has an unescaped "/", "?" or "#", the URL is not valid and its end is unclear.
  const user = URL.canParse(location) ? /^[^/?#]*@/ : /^.*@/s;
  return scheme + rest.replace(user, '').replace(/[?#].*/s, '');
}

/** The name of a file or folder in a folder. A URL keeps its password and its query. */
export function within(folder: string, name: string): string {
  if (isS3(folder)) return `${folder.replace(/\/$/, '')}/${name}`;
  if (!isHttp(folder)) return join(folder, name);
  const url = new URL(folder);
  const escaped = name.split('/').map(encodeURIComponent).join('/');
  url.pathname = `${url.pathname.replace(/\/$/, '')}/${escaped}`;
  return url.href;
}

export const parentOf = (location: string): string =>
  isS3(location) ? location.slice(0, location.lastIndexOf('/')) : dirname(location);

/** As `path.resolve`, where either may be remote. */
export function locate(folder: string, location: string): string {
  if (isRemote(location)) return location;
  if (!isRemote(folder) || isAbsolute(location)) return resolve(folder, location);
  if (isHttp(folder)) return within(folder, location);
  const { Bucket, Key } = splitS3(folder);
  return `s3://${Bucket}${posix.join('/', Key, location)}`;
}

/** A folder's one spelling. */
export function absoluteFolder(location: string): string {
  if (isS3(location)) return location.replace(/\/$/, '');
  return isHttp(location) ? location : resolve(location);
}
