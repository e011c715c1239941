import type { Dirent, Stats } from 'node:fs';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { explained } from '../../remote/failure.ts';
import { listPages } from '../../remote/s3-listing.ts';
import type { FolderReaderOptions, Reply, Walked } from '../folder-reader.ts';

/** The names in a folder. One name can be both a file and a folder. */
interface Folder {
  readonly files: Set<string>;
  readonly folders: Map<string, Folder>;
  /** Set once it is being listed, by itself or as part of a deep listing. */
  listed: Promise<void> | undefined;
}

export interface BucketReaderOptions extends FolderReaderOptions {
  readonly globs: readonly string[];
  /** What the names in the root start with, if they are to match. */
  readonly prefix: string;
}

/** Parts of a key that a path cannot have, and what stands for them. No key has a lone surrogate. */
const STAND_INS = new Map([
  ['', '\uDFFF'],
  ['.', '.\uDFFF'],
  ['..', '..\uDFFF'],
]);

const newFolder = (listed?: Promise<void>): Folder => ({
  files: new Set(),
  folders: new Map(),
  listed,
});

/**
 * A bucket as the file system behind one globby walk, so that globs match as they do on a disk. It
 * lists only the folders that the walk enters, and from a `**` on everything at once.
 */
export class BucketReader implements Walked {
  readonly cwd = resolve('/bucket');
  failure: unknown;
  readonly #options: BucketReaderOptions;
  readonly #deepFrom: number;
  readonly #root = newFolder();

  constructor(options: BucketReaderOptions) {
    this.#options = options;
    const depths = options.globs.map((glob) => glob.split('/').indexOf('**'));
    this.#deepFrom = Math.min(...depths.filter((depth) => depth >= 0));
  }

  pathOf(match: string): string {
    const names = relative(this.cwd, resolve(this.cwd, match)).split(sep);
    return this.#locationOf(names);
  }

  readonly readdir = (path: string, _options: unknown, reply: Reply<Dirent[]>): void => {
    void this.#read(path).then(({ files, folders }) => {
      const entries = [
        ...Array.from(files, (name) => entryOf(name, true)),
        ...Array.from(folders.keys(), (name) => entryOf(name, false)),
      ];
      const { dotNames } = this.#options;
      reply(null, dotNames ? entries : entries.filter(({ name }) => !name.startsWith('.')));
    });
  };

  /** The thousand names of a range cost one listing. */
  readonly lstat = (path: string, reply: Reply<Stats>): void => {
    void this.#read(dirname(path)).then(({ files }) => {
      reply(null, entryOf('', files.has(basename(path))) as unknown as Stats);
    });
  };

  #locationOf(names: readonly string[]): string {
    const parts = names.map((name) => name.replace(/^(\.{0,2})\uDFFF$/, '$1'));
    return [this.#options.root, ...parts].join('/');
  }

  /** It never rejects. */
  async #read(path: string): Promise<Folder> {
    const names = relative(this.cwd, path).split(sep).filter(Boolean);
    const folder = descend(this.#root, names);
    await (folder.listed ??= this.#list(folder, names));
    return folder;
  }

  async #list(folder: Folder, names: readonly string[]): Promise<void> {
    if (this.failure !== undefined) return;
    const { prefix, signal } = this.#options;
    const location = this.#locationOf(names);
    const isDeep = names.length >= this.#deepFrom;
    const options = { prefix: names.length === 0 ? prefix : '', isDeep, signal };
    try {
      for await (const { files, folders } of listPages(location, options)) {
        for (const { name } of files) {
          const parts = namesIn(name);
          descend(folder, parts.slice(0, -1), folder.listed).files.add(parts.at(-1)!);
        }
        if (!isDeep) for (const name of folders) descend(folder, namesIn(name));
      }
    } catch (error) {
      this.failure ??= explained(error, 'list', location);
    }
  }
}

const namesIn = (key: string): string[] =>
  key.split('/').map((name) => STAND_INS.get(name) ?? name);

function descend(from: Folder, names: readonly string[], listed?: Promise<void>): Folder {
  return names.reduce(({ folders }, name) => {
    if (!folders.has(name)) folders.set(name, newFolder(listed));
    return folders.get(name)!;
  }, from);
}

const no = (): boolean => false;
const yes = (): boolean => true;

/** All that globby asks of a `Dirent` or of `Stats`. */
function entryOf(name: string, isFile: boolean): Dirent {
  return {
    name,
    isFile: isFile ? yes : no,
    isDirectory: isFile ? no : yes,
    isSymbolicLink: no,
    isBlockDevice: no,
    isCharacterDevice: no,
    isFIFO: no,
    isSocket: no,
  } as Dirent;
}
