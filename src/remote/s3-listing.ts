import { cutShort } from './failure.ts';
import { splitS3 } from './location.ts';
import { versionOf } from './reply.ts';
import { askS3 } from './s3-request.ts';
import type { Described } from './s3.ts';

/** Names are relative to the folder that was listed, and those of folders have no "/" at the end. */
export interface Listing {
  readonly files: (Described & { readonly name: string })[];
  readonly folders: string[];
}

export interface ListingOptions {
  /** What the names start with. */
  readonly prefix?: string;
  /** Gives the files at every depth. */
  readonly isDeep?: boolean;
  readonly pageSize?: number;
  readonly signal?: AbortSignal | undefined;
}

/** What the keys in a folder start with. */
export function splitFolder(folder: string): { Bucket: string; start: string } {
  const { Bucket, Key } = splitS3(`${folder}/`);
  return { Bucket, start: Key };
}

/** `folder` has no "/" added at its end. A key that ends in one only marks a folder. */
export async function* listPages(
  folder: string,
  { prefix = '', isDeep = false, pageSize, signal }: ListingOptions = {},
): AsyncGenerator<Listing, void> {
  const { Bucket, start } = splitFolder(folder);
  const query = {
    Bucket,
    Prefix: isDirectoryBucket(Bucket) ? start : start + prefix,
    Delimiter: isDeep ? undefined : '/',
    MaxKeys: pageSize,
    // XML cannot carry every character that a key may have.
    EncodingType: 'url' as const,
  };
  let token: string | undefined;
  do {
    const page = await askS3('listObjectsV2', { ...query, ContinuationToken: token }, { signal });
    const nameOf = (key = ''): string =>
      (page.EncodingType === 'url' ? unescapeKey(key) : key).slice(start.length);
    const listing: Listing = { files: [], folders: [] };
    for (const { Key, Size: size = 0, ETag } of page.Contents ?? []) {
      const name = nameOf(Key);
      if (!name.startsWith(prefix)) continue;
      if (name.endsWith('/')) listing.folders.push(name.slice(0, -1));
      else if (name !== '') listing.files.push({ name, size, version: versionOf(size, ETag) });
    }
    for (const { Prefix } of page.CommonPrefixes ?? []) {
      const name = nameOf(Prefix);
      if (name.startsWith(prefix)) listing.folders.push(name.slice(0, -1));
    }
    if (page.IsTruncated && (page.NextContinuationToken ?? token) === token) throw cutShort();
    token = page.IsTruncated ? page.NextContinuationToken : undefined;
    yield listing;
  } while (token !== undefined);
}

/** Those of S3 Express One Zone refuse a prefix that does not end in "/". */
const isDirectoryBucket = (bucket: string): boolean => bucket.endsWith('--x-s3');

const unescapeKey = (key: string): string => decodeURIComponent(key.replaceAll('+', ' '));

export async function listFolder(folder: string, options?: ListingOptions): Promise<Listing> {
  const whole: Listing = { files: [], folders: [] };
  for await (const { files, folders } of listPages(folder, options)) {
    whole.files.push(...files);
    whole.folders.push(...folders);
  }
  return whole;
}

/** Whether anything is in a folder. */
export async function hasFolder(folder: string, signal?: AbortSignal): Promise<boolean> {
  // The first key may be the folder's own marker.
  for await (const { files, folders } of listPages(folder, { pageSize: 2, signal })) {
    if (files.length + folders.length > 0) return true;
  }
  return false;
}
