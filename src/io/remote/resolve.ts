import { probe } from '../../remote/download.ts';
import { explained, isMissing, statusOf } from '../../remote/failure.ts';
import { absoluteFolder, isHttp, publicName, splitS3 } from '../../remote/location.ts';
import { hasFolder } from '../../remote/s3-listing.ts';
import { describeObject } from '../../remote/s3.ts';
import { toGlob } from '../glob.ts';
import type { Target } from '../pattern.ts';

const SPECIAL = /[*?[{\\]/;
/** To ask for a glob as a key may be forbidden, or a bad request, where to list it is not. */
const NO_SUCH_KEY = [400, 403, 404];

/** What a remote pattern stands for, by the rules for a local one. A web server has no listings. */
export async function resolveRemote(pattern: string, signal?: AbortSignal): Promise<Target> {
  try {
    if (!isHttp(pattern)) return await resolveS3(pattern, signal);
    await probe(pattern, signal);
    return { kind: 'file', path: pattern };
  } catch (error) {
    if (isMissing(error)) return { kind: 'missing', path: pattern };
    throw explained(error, 'read', publicName(pattern));
  }
}

async function resolveS3(path: string, signal: AbortSignal | undefined): Promise<Target> {
  const { Bucket, Key } = splitS3(path);
  const isGlob = SPECIAL.test(Key);
  const mayBeFolder = !/[*?]/.test(Key);
  if (Key !== '' && !Key.endsWith('/')) {
    try {
      await describeObject(path, signal);
      return { kind: 'file', path };
    } catch (error) {
      if (!(isGlob ? NO_SUCH_KEY.includes(statusOf(error)!) : isMissing(error))) throw error;
    }
  }
  if (mayBeFolder && (await hasFolder(absoluteFolder(path), signal))) {
    return { kind: 'folder', path };
  }
  if (!isGlob) return { kind: 'missing', path };

  const segments = Key.split('/');
  let root = `s3://${Bucket}`;
  while (segments.length > 1 && !/[*?]/.test(segments[0])) {
    const folder = `${root}/${segments[0]}`;
    if (SPECIAL.test(segments[0]) && !(await hasFolder(folder, signal))) break;
    root = folder;
    segments.shift();
  }
  const prefix = segments[0].split(SPECIAL)[0];
  return { kind: 'glob', root, glob: toGlob(segments), prefix };
}
