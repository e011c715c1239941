import { absoluteFolder } from '../../remote/location.ts';
import { checkFolder } from '../file-list.ts';
import type { Disk } from './disk.ts';
import { localDisk } from './local-disk.ts';

/** The folder at a path or a URL. Its `path` gives the same folder in another process. */
export function diskFor(directory: string | URL): Disk {
  return localDisk(absoluteFolder(checkFolder(directory)));
}
