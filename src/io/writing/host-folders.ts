import { MillraceError } from '../../errors.ts';
import type { Share } from '../../graph/operator.ts';
import { within } from '../../remote/location.ts';
import { diskFor } from './disk-for.ts';
import { diskError, ifPresent } from './disk.ts';

// The names are a stored format.
const HOST_FOLDER = /^shard-\d{5,}-of-(\d{5,})$/;

const padded = (number: number): string => String(number).padStart(5, '0');

export const hostFolder = ({ index, count }: Share): string =>
  `shard-${padded(index)}-of-${padded(count)}`;

/** How many hosts write the dataset that has a subfolder of this name, if it is one. */
export function hostsShownBy(name: string): number | undefined {
  const count = HOST_FOLDER.exec(name)?.[1];
  return count === undefined ? undefined : Number(count);
}

/** The path of one host's subfolder, if `path` holds nothing but those of the same job's hosts. */
export async function claimHostFolder(path: string, share: Share): Promise<string> {
  const disk = diskFor(path);
  const names = await ifPresent(disk.list()).catch((error: unknown) => {
    throw diskError(error, disk);
  });
  const stray = names?.find((name) => !name.startsWith('.') && hostsShownBy(name) !== share.count);
  if (stray === undefined) return within(path, hostFolder(share));
  const hosts = hostsShownBy(stray);
  const reason =
    hosts === undefined
      ? `it holds other files, such as ${stray}. Write to an empty folder.`
      : `${hosts} hosts began it, and this job has ${share.count}. Finish it with ${hosts}, or write to an empty folder.`;
  throw new MillraceError('ERR_INVALID_ARGUMENT', `Cannot write to ${path}: ${reason}`, {
    source: { path },
  });
}
