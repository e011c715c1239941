import { invalidArgument } from '../errors.ts';
import { explained } from '../remote/failure.ts';
import { listFolder } from '../remote/s3-listing.ts';
import { putIf, removeObject } from '../remote/s3.ts';
import { readWhole } from '../remote/whole-file.ts';
import type { StoreFolder } from './folder.ts';

function trying<T>(action: string, path: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw explained(error, action, path);
  });
}

export const bucketFolder: StoreFolder = {
  async names(folder) {
    const listing = listFolder(folder, { prefix: 'checkpoint-' });
    return (await trying('list', folder, listing)).files.map(({ name }) => name);
  },
  read: (path) => trying('read', path, readWhole(path)),
  async add(path, contents) {
    if ((await trying('write', path, putIf(path, contents, undefined))) !== undefined) return;
    throw invalidArgument(
      `Cannot write ${path}: another process has just saved it. A folder has one writer at a time.`,
    );
  },
  remove: (path) => trying('remove', path, removeObject(path)),
};
