import { type Dirent, lstat, readdir, readdirSync, realpathSync, stat, type Stats } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { MillraceError } from '../errors.ts';
import { fileError, isAbsence, systemCodeOf } from '../file-error.ts';

export type Reply<T> = (error: NodeJS.ErrnoException | null, result: T) => void;

/** How long the event loop is held at a time. */
const SLICE_MS = 4;
/** A slice with fewer reads than this has waited for a disk or a network. */
const FEWEST_WARM_READS = 4;

export interface FolderReaderOptions {
  readonly root: string;
  /** Whether names that begin with a dot are reported. */
  readonly dotNames: boolean;
  readonly signal: AbortSignal | undefined;
}

/** What globby walks. */
export interface Walked {
  readonly cwd: string;
  /** The first thing that could not be read. It ends the walk, since the list would lack files. */
  readonly failure: unknown;
  readonly readdir: (path: string, options: unknown, reply: Reply<Dirent[]>) => void;
  readonly lstat: (path: string, reply: Reply<Stats>) => void;
  /** Follows a symbolic link, where there are any. */
  readonly stat?: Walked['lstat'] | undefined;
  readonly pathOf: (match: string) => string;
}

/**
 * The file system behind one globby walk. It adds what globby lacks: it ends symlink loops, stays out
 * of dot folders and stops on abort. A cached folder is read sooner than a trip to libuv's threads
 * takes, so reads are synchronous, in slices, for as long as they prove quick.
 */
export class FolderReader implements Walked {
  readonly cwd: string;
  failure: MillraceError | undefined;
  readonly #options: FolderReaderOptions;
  readonly #requests: { path: string; reply: Reply<Dirent[]> }[] = [];
  readonly #realPaths = new Map<string, string>();
  #hasSeenLink = false;
  #isScheduled = false;

  constructor(options: FolderReaderOptions) {
    this.cwd = options.root;
    this.#options = options;
  }

  pathOf(match: string): string {
    return resolve(this.cwd, match);
  }

  /** As `fs.readdir` with file types, the one form that globby calls. */
  readonly readdir = (path: string, _options: unknown, reply: Reply<Dirent[]>): void => {
    this.#requests.push({ path, reply });
    this.#schedule();
  };

  /** globby looks up a name with no wildcards, such as each of `{a,b}.txt`, without a walk. */
  readonly lstat = (path: string, reply: Reply<Stats>): void => {
    lstat(path, this.#noting(path, reply));
  };

  /** globby takes any link that it cannot follow for a broken one. */
  readonly stat = (path: string, reply: Reply<Stats>): void => {
    stat(path, this.#noting(path, reply));
  };

  #noting(path: string, reply: Reply<Stats>): Reply<Stats> {
    return (error, stats) => {
      if (error !== null && !isAbsence(error)) this.failure ??= fileError(error, { path });
      reply(error, stats);
    };
  }

  #schedule(): void {
    if (this.#isScheduled || this.#requests.length === 0) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#runSlice();
      this.#isScheduled = false;
      this.#schedule();
    });
  }

  #runSlice(): void {
    const deadline = performance.now() + SLICE_MS;
    let reads = 0;
    do {
      const request = this.#requests.pop();
      if (request === undefined) return;
      this.#answer(request.path, request.reply, () =>
        readdirSync(request.path, { withFileTypes: true }),
      );
      reads += 1;
    } while (performance.now() < deadline);

    if (reads >= FEWEST_WARM_READS) return;
    for (const { path, reply } of this.#requests.splice(0)) {
      readdir(path, { withFileTypes: true }, (error, entries) => {
        this.#answer(path, reply, () => {
          if (error !== null) throw error;
          return entries;
        });
      });
    }
  }

  #answer(path: string, reply: Reply<Dirent[]>, list: () => Dirent[]): void {
    const { dotNames, signal } = this.#options;
    let entries: Dirent[] = [];
    try {
      const isStopped = signal?.aborted === true || this.failure !== undefined;
      if (!isStopped && !this.#closesLoop(path)) entries = list();
    } catch (error) {
      // A folder that is nested too deep to be named, or whose name is not UTF-8, is there all the same.
      const isUnnamable = systemCodeOf(error) === 'ENAMETOOLONG' || path.includes('\uFFFD');
      if (!isAbsence(error) || isUnnamable) {
        this.failure = fileError(error, { path });
      }
    }
    this.#hasSeenLink ||= entries.some((entry) => entry.isSymbolicLink());
    reply(null, dotNames ? entries : entries.filter((entry) => !entry.name.startsWith('.')));
  }

  /** Whether the walk has already passed through this very folder on its way here. */
  #closesLoop(path: string): boolean {
    if (!this.#hasSeenLink) return false;
    for (let folder = path; folder.length > this.#options.root.length;) {
      folder = dirname(folder);
      if (this.#realPath(folder) === this.#realPath(path)) return true;
    }
    return false;
  }

  #realPath(path: string): string {
    const real = this.#realPaths.get(path) ?? realpathSync.native(path);
    this.#realPaths.set(path, real);
    return real;
  }
}
