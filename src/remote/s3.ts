import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { persist } from './attempts.ts';
import { isMissing, statusOf } from './failure.ts';
import { splitS3 } from './location.ts';
import { versionOf, type Reply } from './reply.ts';
import { askS3, tryS3 } from './s3-request.ts';

export interface Described {
  readonly size: number;
  readonly version: string;
}

/** An upload shows no progress, so its time limit grows by one timeout for each so many bytes. */
const BYTES_A_TIMEOUT = 2 * 1024 * 1024;

export const patienceFor = (bytes: number): number => 1 + bytes / BYTES_A_TIMEOUT;

export async function getS3(
  location: string,
  Range: string | undefined,
  signal: AbortSignal,
): Promise<Reply> {
  const output = await tryS3('getObject', { ...splitS3(location), Range }, signal);
  return {
    body: output.Body as Readable,
    length: output.ContentLength,
    range: output.ContentRange,
    tag: output.ETag,
    modified: undefined,
    encoding: output.ContentEncoding,
  };
}

export async function describeObject(location: string, signal?: AbortSignal): Promise<Described> {
  const { ContentLength: size = 0, ETag } = await askS3('headObject', splitS3(location), {
    signal,
  });
  return { size, version: versionOf(size, ETag) };
}

export interface Tagged {
  readonly bytes: Buffer;
  readonly tag: string;
}

/** A small object that may be replaced at any moment, so a cut starts its reading again. */
export function readTagged(location: string): Promise<Tagged> {
  return persist(async (signal) => {
    const { body, tag } = await getS3(location, undefined, signal);
    return { bytes: await buffer(body), tag: tag! };
  });
}

/** Whether a write was refused because the object is not as the writer expected. */
export const isConflict = (thrown: unknown): boolean => statusOf(thrown) === 412;

/**
 * Writes an object only if it has this tag, or for `undefined` if there is none. It gives the new tag,
 * or undefined if the object was otherwise.
 */
export async function putIf(
  location: string,
  Body: Uint8Array,
  tag: string | undefined,
): Promise<string | undefined> {
  const condition = tag === undefined ? { IfNoneMatch: '*' } : { IfMatch: tag };
  const input = { ...splitS3(location), Body, ...condition };
  let attempts = 0;
  const put = (signal: AbortSignal) => {
    attempts++;
    return tryS3('putObject', input, signal);
  };
  try {
    return (await persist(put, { patience: patienceFor(Body.length) })).ETag;
  } catch (error) {
    if (!isConflict(error) && !isMissing(error)) throw error;
  }
  // An attempt whose answer was lost may be what the next one ran into.
  const found = attempts > 1 ? await unlessMissing(readTagged(location)) : undefined;
  return found?.bytes.equals(Body) ? found.tag : undefined;
}

export async function removeObject(location: string): Promise<void> {
  await unlessMissing(askS3('deleteObject', splitS3(location)));
}

export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}
