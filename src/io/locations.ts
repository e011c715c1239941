import { fileURLToPath } from 'node:url';
import { invalidArgument, messageOf, MillraceError, show } from '../errors.ts';
import {
  absoluteFolder,
  checkRemote,
  isHttp,
  isRemote,
  publicName,
  textOf,
} from '../remote/location.ts';

// The checks of the paths and URLs that users give.

/** As `toPath`, but it also takes the URL of a remote file or folder. */
export function toLocation(location: string): string {
  return typeof location === 'string' && isRemote(location)
    ? checkRemote(location)
    : toPath(location);
}

/** Turns a `file:` URL into its path, and leaves a path as it is. */
export function toPath(location: string): string {
  if (typeof location !== 'string' || location === '' || location.includes('\0')) {
    throw invalidArgument(`Expected a path, a glob or a file: URL, but got ${show(location)}.`);
  }
  if (/^file:\//i.test(location)) {
    try {
      return fileURLToPath(location);
    } catch (error) {
      throw invalidArgument(`${show(location)} names no local file: ${messageOf(error)}`);
    }
  }
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(location)) {
    throw new MillraceError(
      'ERR_UNSUPPORTED',
      `Cannot use ${show(publicName(location))}: ` +
        (isRemote(location)
          ? 'only local paths and file: URLs are supported here.'
          : 'only local paths and file:, s3:, http: and https: URLs are supported.'),
    );
  }
  return location;
}

export const checkLocation = (location: string | URL): string =>
  toLocation(location instanceof URL ? textOf(location) : location);

export const checkCwd = (cwd: string | URL = '.'): string => checkLocation(cwd);

export function checkFolder(directory: string | URL): string {
  if (directory instanceof URL || (typeof directory === 'string' && directory !== '')) {
    return checkLocation(directory);
  }
  throw invalidArgument(`directory must be the path of a folder, but got ${show(directory)}.`);
}

/** The absolute path or the URL of a folder that is to be written to. */
export function writableFolder(directory: string | URL): string {
  const path = absoluteFolder(checkFolder(directory));
  if (!isHttp(path)) return path;
  const message = `Cannot write to ${publicName(path)}: a web server can only be read. Give a path or an s3:// URL.`;
  throw new MillraceError('ERR_UNSUPPORTED', message);
}
