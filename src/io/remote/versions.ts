import { inGroups } from '../../in-groups.ts';
import { probe } from '../../remote/download.ts';
import { explained, isMissing } from '../../remote/failure.ts';
import { isS3, parentOf, publicName } from '../../remote/location.ts';
import { listPages } from '../../remote/s3-listing.ts';
import { describeObject } from '../../remote/s3.ts';
import { Slots } from '../../remote/slots.ts';
import type { Version } from '../storage.ts';
import { remoteStorage } from './storage.ts';

const REQUESTS_AT_ONCE = 64;
/** A page of a listing takes about as long as asking for this many objects at once. */
const OBJECTS_A_PAGE = 16;

/** A missing file is left out. Any other failure rejects, since it says nothing of the file. */
export async function remoteVersions(
  paths: readonly string[],
  signal: AbortSignal | undefined,
): Promise<Map<string, Version>> {
  const found = new Map<string, Version>();
  const slots = new Slots(REQUESTS_AT_ONCE);
  // Whoever may not list a folder may still read its objects.
  await Promise.allSettled(
    Array.from(foldersOf(paths), ([folder, count]) =>
      slots.run(() => addListed(found, folder, Math.floor(count / OBJECTS_A_PAGE), signal)),
    ),
  );
  const add = async (path: string): Promise<void> => {
    try {
      found.set(path, await versionOf(path, signal));
    } catch (error) {
      if (!isMissing(error)) throw explained(error, 'read', publicName(path));
    }
  };
  const rest = paths.filter((path) => !found.has(path));
  await inGroups(rest, REQUESTS_AT_ONCE, add);
  return found;
}

/** How many of the objects lie in each folder. */
function foldersOf(paths: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const folder of paths.filter(isS3).map(parentOf)) {
    counts.set(folder, (counts.get(folder) ?? 0) + 1);
  }
  return counts;
}

async function addListed(
  found: Map<string, Version>,
  folder: string,
  pages: number,
  signal: AbortSignal | undefined,
): Promise<void> {
  if (pages === 0) return;
  for await (const { files } of listPages(folder, { signal })) {
    for (const file of files) found.set(`${folder}/${file.name}`, file);
    if (--pages === 0) return;
  }
}

async function versionOf(path: string, signal: AbortSignal | undefined): Promise<Version> {
  if (isS3(path)) return describeObject(path, signal);
  const edition = await probe(path, signal);
  if (edition.evidence === 'strong') return edition;
  const file = await remoteStorage.open(path, undefined, signal);
  file.close();
  return file.stamp;
}
