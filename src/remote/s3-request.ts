import type * as Sdk from '@aws-sdk/client-s3';
import { persist, type Effort } from './attempts.ts';
import { incomplete } from './failure.ts';
import { currentClients } from './s3-client.ts';
import { hasExpired, regionIn, translate, type ClientError } from './s3-failure.ts';

interface Operations {
  getObject: [Sdk.GetObjectCommandInput, Sdk.GetObjectCommandOutput];
  headObject: [Sdk.HeadObjectCommandInput, Sdk.HeadObjectCommandOutput];
  putObject: [Sdk.PutObjectCommandInput, Sdk.PutObjectCommandOutput];
  deleteObject: [Sdk.DeleteObjectCommandInput, unknown];
  listObjectsV2: [Sdk.ListObjectsV2CommandInput, Sdk.ListObjectsV2CommandOutput];
  createMultipartUpload: [Sdk.CreateMultipartUploadCommandInput, Sdk.CreateMultipartUploadOutput];
  uploadPart: [Sdk.UploadPartCommandInput, Sdk.UploadPartCommandOutput];
  completeMultipartUpload: [Sdk.CompleteMultipartUploadCommandInput, unknown];
  abortMultipartUpload: [Sdk.AbortMultipartUploadCommandInput, unknown];
  listMultipartUploads: [Sdk.ListMultipartUploadsCommandInput, Sdk.ListMultipartUploadsOutput];
}

type Fields = Record<string, unknown>;
type Name = keyof Operations;
type Input<N extends Name> = Operations[N][0];
type Output<N extends Name> = Operations[N][1];

/**
 * A whole answer has at least one of these. Amazon may send a status of 200 before it knows the
 * outcome, and the SDK takes an empty body, or a page from a proxy, for a success with no fields.
 */
const PROOFS: Partial<Record<Name, readonly string[]>> = {
  putObject: ['ETag'],
  listObjectsV2: ['IsTruncated', 'KeyCount', 'Name', 'Contents', 'CommonPrefixes'],
  createMultipartUpload: ['UploadId'],
  uploadPart: ['ETag'],
  completeMultipartUpload: ['ETag', 'Location'],
};

/** One attempt, which follows the bucket to its region. */
export async function tryS3<N extends Name>(
  name: N,
  input: Input<N>,
  abortSignal: AbortSignal,
): Promise<Output<N>> {
  const clients = currentClients();

  async function send(region: string | undefined): Promise<Fields> {
    const s3 = await clients.for(region);
    const output = await untilAborted<Fields>(
      Reflect.apply(s3[name], s3, [input, { abortSignal }]),
      abortSignal,
    );
    if (region !== undefined) clients.regions.set(input.Bucket!, region);
    clients.hasSucceeded = true;
    return output;
  }

  const tried = clients.regions.get(input.Bucket!);
  const output = await send(tried)
    .catch((error: ClientError) => {
      const region = regionIn(error) ?? tried;
      return region === tried ? Promise.reject(error) : send(region);
    })
    .catch((error: ClientError) => {
      abortSignal.throwIfAborted();
      if (hasExpired(error)) clients.forgetCredentials();
      throw translate(error, clients.hasSucceeded);
    });
  if (PROOFS[name]?.every((field) => output[field] === undefined)) {
    throw incomplete(`the server's answer to ${name} is empty, or not that of S3.`);
  }
  return output;
}

/** The SDK does not heed the signal while it looks for credentials, nor in older versions after a cut. */
function untilAborted<T>(sending: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    sending.then(resolve, reject);
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason));
  });
}

export const askS3 = <N extends Name>(
  name: N,
  input: Input<N>,
  effort?: Effort,
): Promise<Output<N>> => persist((signal) => tryS3(name, input, signal), effort);
