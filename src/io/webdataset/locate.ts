import type { Contents } from '../reading/contents.ts';
import type { Place } from '../reading/format.ts';
import { Archive } from './archive.ts';
import { BLOCK, padded } from './blocks.ts';
import { hasMagic, parseHeader } from './header.ts';

/** How far back to look for a header, in turn. Past that, files are so large that parsing is no cost. */
const REACHES = [16 * 1024, 128 * 1024, 1024 * 1024];

/** Whether a member starts a sample depends on the one before, so this walks from an earlier header. */
export async function locateSample(
  contents: Contents,
  offset: number,
  stop: number,
): Promise<Place | undefined> {
  let at = await findHeaderBefore(contents, padded(offset));
  if (at === undefined) return undefined;
  const archive = new Archive(contents, offset);
  let key: string | undefined;
  for (let member; at < stop && (member = await archive.memberAt(at)); at = member.end) {
    if (member.name === undefined) continue;
    if (at >= offset && member.name.key !== key) return { offset: at };
    key = member.name.key;
  }
  return undefined;
}

/** The earliest within reach, since a later one may be cut off from its extended headers. */
async function findHeaderBefore(contents: Contents, end: number): Promise<number | undefined> {
  for (const reach of REACHES) {
    const start = Math.max(0, end - reach);
    const { bytes } = await contents.peek(start, end - start);
    for (let at = 0; at + BLOCK <= bytes.length; at += BLOCK) {
      if (hasMagic(bytes, at) && parseHeader(bytes, at)) return start + at;
    }
  }
  return undefined;
}
