import { type Dirent, readdir, readdirSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { systemCodeOf } from './file-error.ts';

type Reply = (error: NodeJS.ErrnoException | null, entries: Dirent[]) => void;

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

/**
 * The `readdir` behind one globby walk. It adds what globby lacks: it ends symlink loops, stays out
 * of dot folders and stops on abort. A cached folder is read sooner than a trip to libuv's threads
 * takes, so reads are synchronous, in slices, for as long as they prove quick.
 */
export class FolderReader {
  readonly #options: FolderReaderOptions;
  readonly #requests: { path: string; reply: Reply }[] = [];
  readonly #realPaths = new Map<string, string>();
  #hasSeenLink = false;
  #isScheduled = false;

  constructor(options: FolderReaderOptions) {
    this.#options = options;
  }

  read(path: string, reply: Reply): void {
    this.#requests.push({ path, reply });
    this.#schedule();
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

  #answer(path: string, reply: Reply, list: () => Dirent[]): void {
    const { dotNames, signal } = this.#options;
    let entries: Dirent[] = [];
    try {
      if (signal?.aborted !== true && !this.#closesLoop(path)) entries = list();
    } catch (error) {
      // A pattern may treat a file as a folder, which is merely no match.
      if (systemCodeOf(error) !== 'ENOTDIR') return reply(error as NodeJS.ErrnoException, []);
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
