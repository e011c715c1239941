import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CACHE = fileURLToPath(new URL('../../../.cache/benchmarks', import.meta.url));

/** The data needs a Python that was not given. Its workload is passed over, and does not fail. */
export class MissingData extends Error {}

/** A folder that is generated on first use. It gets its name only once it is complete. */
export async function cachedFolder(
  name: string,
  fill: (folder: string) => Promise<void> | void,
): Promise<string> {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  console.error(`  generating ${folder}`);
  const partial = `${folder}.partial`;
  await rm(partial, { recursive: true, force: true });
  await mkdir(partial, { recursive: true });
  await fill(partial);
  await rename(partial, folder);
  return folder;
}
