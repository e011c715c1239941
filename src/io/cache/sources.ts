import { digest } from '../../digest.ts';
import { isHttp, publicName } from '../../remote/location.ts';
import { listFiles } from '../list-files.ts';
import { versionsOf } from '../stored-files.ts';

// What an entry was filled from is a file, a listing or the working folder. The names of the last
// two start with a character that no path has. They are a stored format.
const MARK = '\0';

/** Relative paths lead to other files from another one. */
export const WORKING_FOLDER = `${MARK}cwd`;

/** Stands for the files that match, whichever they are. The cache finds its version. */
export function listingName(given: readonly string[], cwd: string): string | undefined {
  // A web URL matches only itself, and may hold a secret.
  const patterns = given.filter((pattern) => !isHttp(pattern));
  if (isHttp(cwd) || (given.length > 0 && patterns.length === 0)) return undefined;
  return MARK + JSON.stringify([cwd, ...patterns]);
}

const HIDDEN = '#hidden-';

/** An entry stores no URL's password or query. */
export function storedName(path: string): string {
  const isSecret = isHttp(path) && !path.includes(HIDDEN) && publicName(path) !== path;
  return isSecret ? publicName(path) + HIDDEN + digest(path) : path;
}

export const isFile = (name: string): boolean => !name.startsWith(MARK);

const fileVersions = async (paths: readonly string[], signal?: AbortSignal): Promise<string[]> =>
  (await versionsOf(paths, signal)).map((found) => found?.version ?? '');

/** The version of a source that is not a file. It never rejects. */
export async function versionOf(name: string): Promise<string> {
  if (name === WORKING_FOLDER) return process.cwd();
  const [cwd, ...patterns] = JSON.parse(name.slice(MARK.length)) as string[];
  const files = await listFiles(patterns, { cwd }).catch(() => []);
  return digest([files, await fileVersions(files).catch(() => [])]);
}

/** A URL whose secret is not among `urls` cannot be asked for, and passes. */
export async function areUnchanged(
  sources: ReadonlyMap<string, string>,
  urls: ReadonlyMap<string, string>,
  signal: AbortSignal,
): Promise<boolean> {
  const isKnown = (name: string): boolean =>
    !isHttp(name) || !name.includes(HIDDEN) || urls.has(name);
  const files = [...sources.keys()].filter((name) => isFile(name) && isKnown(name));
  const now = await fileVersions(
    files.map((name) => urls.get(name) ?? name),
    signal,
  );
  if (files.some((path, i) => sources.get(path) !== now[i])) return false;
  for (const [name, version] of sources) {
    if (!isFile(name) && version !== (await versionOf(name))) return false;
  }
  return true;
}
