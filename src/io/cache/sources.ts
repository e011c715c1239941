import { digest } from '../../digest.ts';
import { listFiles } from '../list-files.ts';
import { versionsOf } from '../local-storage.ts';

// What an entry was filled from is a file, a listing or the working folder. The names of the last
// two start with a character that no path has. They are a stored format.
const MARK = '\0';

/** Relative paths lead to other files from another one. */
export const WORKING_FOLDER = `${MARK}cwd`;

/** Stands for the files that match, whichever they are. The cache finds its version. */
export const listingName = (patterns: readonly string[], cwd: string): string =>
  MARK + JSON.stringify([cwd, ...patterns]);

export const isFile = (name: string): boolean => !name.startsWith(MARK);

const fileVersions = async (paths: readonly string[]): Promise<string[]> =>
  (await versionsOf(paths)).map((found) => found?.version ?? '');

/** The version of a source that is not a file. It never rejects. */
export async function versionOf(name: string): Promise<string> {
  if (name === WORKING_FOLDER) return process.cwd();
  const [cwd, ...patterns] = JSON.parse(name.slice(MARK.length)) as string[];
  const files = await listFiles(patterns, { cwd }).catch(() => []);
  return digest([files, await fileVersions(files)]);
}

export async function areUnchanged(sources: ReadonlyMap<string, string>): Promise<boolean> {
  const files = [...sources.keys()].filter(isFile);
  const now = await fileVersions(files);
  if (files.some((path, i) => sources.get(path) !== now[i])) return false;
  for (const [name, version] of sources) {
    if (!isFile(name) && version !== (await versionOf(name))) return false;
  }
  return true;
}
