import { tracked } from '../imports.ts';
import { isRemote } from '../remote/location.ts';
import { localStorage, localVersions } from './local-storage.ts';
import type { Storage, Version } from './storage.ts';

// Every pool thread loads this module, and the code for remote files only once it meets one.

export const openFile: Storage['open'] = async (path, stamp, signal) => {
  if (!isRemote(path)) return localStorage.open(path, stamp);
  return (await tracked(import('./remote/storage.ts'))).remoteStorage.open(path, stamp, signal);
};

/** Undefined for a path that leads to no file. */
export async function versionsOf(
  paths: readonly string[],
  signal?: AbortSignal,
): Promise<(Version | undefined)[]> {
  const remote = paths.filter(isRemote);
  if (remote.length === 0) return localVersions(paths);
  const { remoteVersions } = await import('./remote/versions.ts');
  const ofRemote = await remoteVersions(remote, signal);
  const ofLocal = (await localVersions(paths.filter((path) => !isRemote(path)))).values();
  return paths.map((path) => (isRemote(path) ? ofRemote.get(path) : ofLocal.next().value));
}
