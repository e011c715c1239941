import { isS3 } from '../../remote/location.ts';
import { writableFolder } from '../locations.ts';
import { bucketDisk } from './bucket-disk.ts';
import type { Disk } from './disk.ts';
import { localDisk } from './local-disk.ts';

/** The folder at a path or a URL. Its `path` gives the same folder in another process. */
export function diskFor(directory: string | URL): Disk {
  const path = writableFolder(directory);
  return isS3(path) ? bucketDisk(path) : localDisk(path);
}
