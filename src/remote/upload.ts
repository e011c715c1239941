import { cutShort, isMissing, RemoteError, statusOf } from './failure.ts';
import { splitS3 } from './location.ts';
import { splitFolder } from './s3-listing.ts';
import { askS3 } from './s3-request.ts';
import { describeObject, isConflict, patienceFor, putIf, unlessMissing } from './s3.ts';

/** An upload with all of its parts. Nothing shows of it until someone, anyone, completes it. */
export interface Sealed {
  readonly id: string;
  /** The ETag of each part. */
  readonly parts: readonly string[];
}

/** Some servers want all parts but the last to be of one size. */
const PART_BYTES = 16 * 1024 * 1024;
const MOST_PARTS = 10_000;
const PARTS_AT_ONCE = 3;

/** An object on its way to a bucket, in parts. One call at a time. */
export class Upload {
  size = 0;
  readonly #location: string;
  readonly #parts: Promise<string>[] = [];
  #id: Promise<string> | undefined;
  #held: Uint8Array[] = [];

  constructor(location: string) {
    this.#location = location;
  }

  async append(bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length;) {
      const room = PART_BYTES * (this.#parts.length + 1) - this.size;
      if (room === 0) await this.#sendPart();
      // A copy, since the caller may use its memory again.
      const piece = Buffer.from(bytes.subarray(done, done + room));
      this.#held.push(piece);
      done += piece.length;
      this.size += piece.length;
    }
  }

  async seal(): Promise<Sealed> {
    await this.#sendPart();
    return { parts: await Promise.all(this.#parts), id: await this.#id! };
  }

  /** Makes the object, unless there is one. True if the one that is there now is known to be this. */
  async publish(): Promise<boolean> {
    const location = this.#location;
    if (this.#id === undefined) {
      return (await putIf(location, Buffer.concat(this.#held), undefined)) !== undefined;
    }
    const sealed = await this.seal();
    try {
      await join(location, sealed, { IfNoneMatch: '*' });
      return true;
    } catch (error) {
      if (isConflict(error)) return false;
      if (!isMissing(error) && statusOf(error) !== 409) throw error;
    }
    // Amazon gives up an upload that has raced another, so one that is gone need not have won.
    await describeObject(location);
    return false;
  }

  /** Never rejects: what it leaves behind, `abortUploads` removes. */
  async abort(): Promise<void> {
    await Promise.allSettled(this.#parts);
    await this.#id?.then((id) => abort(splitS3(this.#location), id)).catch(() => undefined);
  }

  async #sendPart(): Promise<void> {
    if (this.#parts.length === MOST_PARTS) {
      const message = `an object may have ${MOST_PARTS * PART_BYTES} bytes at most.`;
      throw new RemoteError('ERR_LIMIT', message, { reason: 'EntityTooLarge' });
    }
    await this.#parts.at(-PARTS_AT_ONCE);
    const part = this.#upload(Buffer.concat(this.#held.splice(0)), this.#parts.length + 1);
    // A failure is found by whoever waits for this part.
    part.catch(() => undefined);
    this.#parts.push(part);
  }

  async #upload(Body: Buffer, PartNumber: number): Promise<string> {
    const object = splitS3(this.#location);
    this.#id ??= askS3('createMultipartUpload', object).then(({ UploadId }) => UploadId!);
    const input = { ...object, UploadId: await this.#id, PartNumber, Body };
    const effort = { patience: patienceFor(PARTS_AT_ONCE * Body.length) };
    return (await askS3('uploadPart', input, effort)).ETag!;
  }
}

/** Gives an upload a name that no other wants. False if both it and the object are missing. */
export async function complete(location: string, sealed: Sealed): Promise<boolean> {
  // The server forgets an upload that is complete.
  const done = await unlessMissing(join(location, sealed));
  return (done ?? (await unlessMissing(describeObject(location)))) !== undefined;
}

function join(location: string, { id, parts }: Sealed, condition?: object): Promise<unknown> {
  const Parts = parts.map((ETag, i) => ({ ETag, PartNumber: i + 1 }));
  const input = { ...splitS3(location), ...condition, UploadId: id, MultipartUpload: { Parts } };
  return askS3('completeMultipartUpload', input, { patience: parts.length });
}

async function abort(object: { Bucket: string; Key: string }, UploadId: string): Promise<void> {
  await unlessMissing(askS3('abortMultipartUpload', { ...object, UploadId }));
}

/** Gives up the unfinished uploads to a folder, whose parts are paid for although no listing shows them. */
export async function abortUploads(folder: string): Promise<void> {
  const { Bucket, start } = splitFolder(folder);
  for (let from: { KeyMarker?: string; UploadIdMarker?: string } = {}; ;) {
    const page = await askS3('listMultipartUploads', { Bucket, Prefix: start, ...from });
    for (const { Key = '', UploadId } of page.Uploads ?? []) {
      const isOwn = Key.startsWith(start) && !Key.includes('/', start.length);
      if (isOwn) await abort({ Bucket, Key }, UploadId!);
    }
    const { IsTruncated, NextKeyMarker: KeyMarker, NextUploadIdMarker: UploadIdMarker } = page;
    if (!IsTruncated) return;
    if (KeyMarker === from.KeyMarker && UploadIdMarker === from.UploadIdMarker) throw cutShort();
    from = { KeyMarker, UploadIdMarker };
  }
}

/** Makes an object of what `fill` appends, unless there is one. It answers as `publish` does. */
export async function publishObject(
  location: string,
  fill: (append: (bytes: Uint8Array) => Promise<void>) => Promise<void>,
): Promise<boolean> {
  const upload = new Upload(location);
  let isNew = false;
  try {
    await fill((bytes) => upload.append(bytes));
    return (isNew = await upload.publish());
  } finally {
    if (!isNew) await upload.abort();
  }
}
