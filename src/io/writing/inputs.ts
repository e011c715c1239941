import { sep } from 'node:path';
import { digest } from '../../digest.ts';
import { nodesOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { isRemote } from '../../remote/location.ts';
import { listerOf, summarize } from '../file-list.ts';
import { openFile, versionsOf } from '../stored-files.ts';

// Manifests hold these digests, so what goes into one never changes.
const SIZED_FILES = 4096;
const OPENED_FILES = 32;

/** At most `count` items, evenly spaced. */
function spread<T>(items: readonly T[], count: number): T[] {
  const stride = Math.ceil(items.length / count);
  return items.filter((_, i) => i % stride === 0);
}

async function identityOf(path: string, signal: AbortSignal): Promise<string> {
  const file = await openFile(path, undefined, signal);
  file.close();
  return file.stamp.identity;
}

/** The sizes and checksums of some of the files. A copy has the same. */
export const sampleContents = (paths: readonly string[], signal: AbortSignal): Promise<unknown[]> =>
  Promise.all(
    spread(paths, OPENED_FILES).map((path) => identityOf(path, signal).catch(() => null)),
  );

/**
 * A digest of the files that a pipeline lists: all of their names, and the sizes and contents of a
 * sample. It leaves out times, so that data may be copied, and whatever lies in `output`. Null if the
 * files cannot be listed, which is for the pipeline to report if it needs them.
 */
export async function summarizeInputs(
  root: Node,
  output: string,
  signal: AbortSignal,
): Promise<string | null> {
  const parts: unknown[] = [];
  for (const list of nodesOf(root).flatMap((node) => listerOf(node) ?? [])) {
    const listed = await list(signal).catch(() => undefined);
    signal.throwIfAborted();
    if (listed === undefined) return null;
    const files = listed.filter(
      (file) => !file.startsWith(output + (isRemote(output) ? '/' : sep)),
    );
    const versions = await versionsOf(spread(files, SIZED_FILES), signal).catch(() => undefined);
    if (versions === undefined) return null;
    parts.push(
      summarize(files),
      versions.map((found) => found?.size ?? null),
      await sampleContents(files, signal),
    );
  }
  return digest(parts);
}
