import { systemCodeOf } from '../../file-error.ts';
import { RemoteError } from '../../remote/failure.ts';
import { within } from '../../remote/location.ts';
import { listFolder } from '../../remote/s3-listing.ts';
import { describeObject, putIf, readTagged, removeObject } from '../../remote/s3.ts';
import { abortUploads, publishObject } from '../../remote/upload.ts';
import { readWhole } from '../../remote/whole-file.ts';
import type { Disk, DiskFile } from './disk.ts';

const nothing = (): Promise<void> => Promise.resolve();

/** The objects whose keys start with a folder's name. There is no folder to make or to remove. */
export function bucketDisk(path: string): Disk {
  const at = (name: string): string => within(path, name);
  return {
    path,
    prepare: nothing,
    withdraw: nothing,
    async list() {
      const { files, folders } = await listFolder(path);
      return [...files.map(({ name }) => name), ...folders];
    },
    sizeOf: async (name) => (await describeObject(at(name))).size,
    sizes: async () =>
      new Map((await listFolder(path)).files.map(({ name, size }) => [name, size])),
    async *read(name) {
      yield await readWhole(at(name)).catch(async (error: unknown) => {
        // A manifest may be replaced between a cut and the request for its rest.
        if (systemCodeOf(error) === 'ESTALE') return (await readTagged(at(name))).bytes;
        throw error;
      });
    },
    create: (name) => createSmall(at(name)),
    publish: (name, fill) => publishObject(at(name), fill),
    // Parts that may not be listed or aborted harm no data. A bucket's own rules can remove them.
    sweep: () =>
      abortUploads(path).catch((error: unknown) => {
        if (!(error instanceof RemoteError) || error.isTransient) throw error;
      }),
    remove: (name) => removeObject(at(name)),
  };
}

/** Each put names the one before, so an object that was removed does not come back. */
async function createSmall(location: string): Promise<DiskFile> {
  let contents = Buffer.alloc(0);
  let tag = await putIf(location, contents, undefined);
  if (tag === undefined) {
    throw new RemoteError('ERR_INVALID_ARGUMENT', 'the name is taken.', { reason: 'EEXIST' });
  }
  let syncing: Promise<void> = Promise.resolve();
  let stored = contents;
  const store = async (): Promise<void> => {
    const bytes = contents;
    if (tag === undefined || bytes === stored) return;
    stored = bytes;
    tag = await putIf(location, bytes, tag);
  };
  return {
    write(bytes, offset) {
      contents = Buffer.concat([contents], Math.max(contents.length, offset + bytes.length));
      contents.set(bytes, offset);
      return Promise.resolve(bytes.length);
    },
    sync: () => (syncing = syncing.then(store, store)),
    close: () => syncing.catch(() => undefined),
  };
}
