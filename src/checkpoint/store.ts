import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isUint8Array } from 'node:util/types';
import { invalidArgument, messageOf, MillraceError, show } from '../errors.ts';
import { checkOptionNames } from '../graph/params.ts';
import { seal, unseal } from './envelope.ts';

export interface CheckpointStoreOptions {
  /** How many checkpoints stay on disk. The default is 3. */
  readonly keep?: number | undefined;
  /** Called for each damaged file that `latest()` passes over. `error.source.path` names it. */
  readonly onDamaged?: ((error: MillraceError) => void) | undefined;
}

interface Entry {
  readonly path: string;
  /** Counts saves. Steps cannot order them, since a run may go back to an earlier step. */
  readonly sequence: number;
  readonly step: number;
  /** False for what a killed save leaves behind. */
  readonly complete: boolean;
}

const FILE_NAME = /^checkpoint-(\d{8,15})-step-(\d+)\.millrace(\.[\da-f-]{36}\.tmp)?$/;

/** The envelope version of bytes that came without an envelope of their own. */
export const WRAPPED = 0xff_ff_ff_ff;

/** Keeps the last few checkpoints in a folder. A folder has one writer at a time. */
export class CheckpointStore {
  readonly directory: string;
  readonly #keep: number;
  readonly #onDamaged: CheckpointStoreOptions['onDamaged'];
  #queue: Promise<unknown> = Promise.resolve();

  constructor(directory: string | URL, options: CheckpointStoreOptions = {}) {
    checkOptionNames(options, ['keep', 'onDamaged']);
    const { keep = 3, onDamaged } = options;
    const path = directory instanceof URL ? fileURLToPath(directory) : directory;
    if (typeof path !== 'string' || path === '') {
      throw invalidArgument(`CheckpointStore needs the path of a folder, but got ${show(path)}.`);
    }
    if (keep !== Infinity && !(Number.isInteger(keep) && keep >= 1)) {
      throw invalidArgument(`keep must be a positive integer or Infinity, but is ${show(keep)}.`);
    }
    if (onDamaged !== undefined && typeof onDamaged !== 'function') {
      throw invalidArgument(`onDamaged must be a function, but is ${show(onDamaged)}.`);
    }
    this.directory = resolve(path);
    this.#keep = keep;
    this.#onDamaged = onDamaged;
  }

  /**
   * Resolves once the checkpoint is safe on disk. `step` defaults to one more than that of the last
   * save, starting at 1. Saving a step again replaces it.
   */
  async save(bytes: Uint8Array, { step }: { readonly step?: number } = {}): Promise<void> {
    if (!isUint8Array(bytes)) {
      throw invalidArgument(`save() needs the bytes from iterator.save(), but got ${show(bytes)}.`);
    }
    if (step !== undefined) checkStep(step);
    const contents = toContents(bytes);
    await this.#inTurn(() => this.#write(contents, step));
  }

  /** The last checkpoint saved that is intact, or undefined if none was ever saved. */
  async latest(): Promise<Uint8Array | undefined> {
    return this.#inTurn(async () => {
      const damaged: MillraceError[] = [];
      for (const { path } of await this.#checkpoints()) {
        const loaded = await load(path);
        if (!(loaded instanceof MillraceError)) return loaded;
        damaged.push(loaded);
        this.#onDamaged?.(loaded);
      }
      if (damaged.length === 0) return undefined;
      throw new MillraceError(
        'ERR_CHECKPOINT_CORRUPT',
        `Every checkpoint in ${this.directory} is damaged. Remove them to start afresh. ` +
          damaged[0].message,
        { source: damaged[0].source, cause: new AggregateError(damaged) },
      );
    });
  }

  /** The checkpoint of one step. Its absence is an error: undefined would restart the run. */
  async get(step: number): Promise<Uint8Array> {
    checkStep(step);
    return this.#inTurn(async () => {
      const checkpoints = await this.#checkpoints();
      const found = checkpoints.find((entry) => entry.step === step);
      if (found === undefined) {
        throw new MillraceError(
          'ERR_NOT_FOUND',
          `There is no checkpoint for step ${step} in ${this.directory}. ` +
            `It has the steps ${show(checkpoints.map((entry) => entry.step))}.`,
        );
      }
      const loaded = await load(found.path);
      if (loaded instanceof MillraceError) throw loaded;
      return loaded;
    });
  }

  /** Calls take effect in the order they were made, whether or not they are awaited. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async #write(contents: Uint8Array, givenStep: number | undefined): Promise<void> {
    await createFolder(this.directory);
    const entries = await this.#entries();
    const last = entries.find((entry) => entry.complete);
    const sequence = String((last?.sequence ?? 0) + 1).padStart(8, '0');
    const step = givenStep ?? (last?.step ?? 0) + 1;
    await writeDurably(
      join(this.directory, `checkpoint-${sequence}-step-${step}.millrace`),
      contents,
    );

    const kept = entries
      .filter((entry) => entry.complete && entry.step !== step)
      .slice(0, this.#keep - 1);
    for (const { path } of entries.filter((entry) => !kept.includes(entry))) {
      await rm(path, { force: true });
    }
  }

  async #checkpoints(): Promise<Entry[]> {
    return (await this.#entries()).filter((entry) => entry.complete);
  }

  /** The files that are the store's own, newest first. */
  async #entries(): Promise<Entry[]> {
    const names = await readdir(this.directory).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return [];
      throw error;
    });
    return names
      .map((name) => FILE_NAME.exec(name))
      .filter((match) => match !== null)
      .map(([name, sequence, step, temporary]) => ({
        path: join(this.directory, name),
        sequence: Number(sequence),
        step: Number(step),
        complete: temporary === undefined,
      }))
      .toSorted((first, second) => second.sequence - first.sequence);
  }
}

function checkStep(step: number): void {
  if (!Number.isSafeInteger(step) || step < 0) {
    throw invalidArgument(`step must be an integer of 0 or more, but is ${show(step)}.`);
  }
}

/** A copy to write. An iterator's checkpoint stays as it is, so its file can be restored directly. */
function toContents(bytes: Uint8Array): Uint8Array {
  return isCheckpoint(bytes) ? new Uint8Array(bytes) : seal(bytes, WRAPPED);
}

function isCheckpoint(bytes: Uint8Array): boolean {
  try {
    return unseal(bytes).version !== WRAPPED;
  } catch {
    return false;
  }
}

/** Damage is returned. A failure to read is thrown, since the file may well be sound. */
async function load(path: string): Promise<Uint8Array | MillraceError> {
  const contents = await readFile(path);
  try {
    const { version, payload } = unseal(contents);
    return version === WRAPPED ? payload : contents;
  } catch (error) {
    return new MillraceError('ERR_CHECKPOINT_CORRUPT', `${path}: ${messageOf(error)}`, {
      source: { path },
    });
  }
}

async function writeDurably(path: string, contents: Uint8Array): Promise<void> {
  const temporary = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(temporary, contents, { flush: true });
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  await syncFolder(dirname(path));
}

/** Gives the new folders, innermost first. One outlasts a power cut only once its parent is synced. */
export async function createFolder(path: string): Promise<string[]> {
  const outermost = await mkdir(path, { recursive: true });
  const made: string[] = [];
  if (outermost === undefined) return made;
  for (let folder = path; folder.length >= outermost.length; folder = dirname(folder)) {
    await syncFolder(dirname(folder));
    made.push(folder);
  }
  return made;
}

export async function syncFolder(path: string): Promise<void> {
  // Windows cannot sync a folder, and some network file systems answer EINVAL.
  if (process.platform === 'win32') return;
  const folder = await open(path);
  try {
    await folder.sync();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EINVAL') throw error;
  } finally {
    await folder.close();
  }
}
