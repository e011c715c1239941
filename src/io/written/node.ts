import { asDataset } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import { folderFileList, listName } from '../file-list.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { writtenFormat } from './format.ts';

export type LoadOptions = Omit<ReaderOptions, 'compression'>;

const reader = new Reader(writtenFormat);

export const readShard = kernel(import.meta.url, reader.readPart);

export function loadNode(directory: string | URL, options: LoadOptions): Node {
  return shardsNode(
    shardList(directory, options?.cwd, listName(writtenFormat.op, options)),
    options,
  );
}

/** The paths of the shards in a written folder. */
export function shardList(
  directory: string | URL,
  cwd: string | URL | undefined,
  name?: string,
): Node {
  const list = async (path: string) => (await import('./list-shards.ts')).listShards(path);
  return folderFileList(directory, cwd, list, name);
}

/** Reads the shards whose paths a node gives. */
export function shardsNode(paths: Node, options: LoadOptions): Node {
  return reader.node(readShard, asDataset(paths), options);
}
