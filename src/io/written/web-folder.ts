import { probe } from '../../remote/download.ts';
import { publicName, within } from '../../remote/location.ts';
import { readWhole } from '../../remote/whole-file.ts';
import type { Shelf } from '../writing/disk.ts';

/** A written folder that a web server serves. Every request has the URL's password and query. */
export function webFolder(url: string): Shelf {
  return {
    path: publicName(url),
    sizeOf: async (name) => (await probe(within(url, name))).size,
    async *read(name) {
      yield await readWhole(within(url, name));
    },
  };
}
