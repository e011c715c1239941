import { fileURLToPath } from 'node:url';
import { isUint8Array } from 'node:util/types';
import { invalidArgument, messageOf, MillraceError, show } from '../errors.ts';
import { checkFunction } from '../graph/call.ts';
import { checkOptionNames, integer } from '../graph/params.ts';
import {
  absoluteFolder,
  checkRemote,
  isS3,
  publicName,
  textOf,
  within,
} from '../remote/location.ts';
import { seal, unseal } from './envelope.ts';
import { localFolder, type StoreFolder } from './folder.ts';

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

/** Keeps the last few checkpoints in a folder, on a disk or at an `s3://` URL. A folder has one writer at a time. */
export class CheckpointStore {
  readonly directory: string;
  readonly #keep: number;
  readonly #onDamaged: CheckpointStoreOptions['onDamaged'];
  #queue: Promise<unknown> = Promise.resolve();

  constructor(directory: string | URL, options: CheckpointStoreOptions = {}) {
    checkOptionNames(options, ['keep', 'onDamaged']);
    const { keep = 3, onDamaged } = options;
    this.directory = checkDirectory(directory);
    if (keep !== Infinity && !(Number.isInteger(keep) && keep >= 1)) {
      throw invalidArgument(`keep must be a positive integer or Infinity, but is ${show(keep)}.`);
    }
    if (onDamaged !== undefined) checkFunction(onDamaged, 'onDamaged');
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
    if (step !== undefined) integer('step', step, 0);
    const contents = toContents(bytes);
    await this.#inTurn(() => this.#write(contents, step));
  }

  /** The last checkpoint saved that is intact, or undefined if none was ever saved. */
  async latest(): Promise<Uint8Array | undefined> {
    return this.#inTurn(async () => {
      const damaged: MillraceError[] = [];
      for (const { path } of await this.#checkpoints()) {
        const loaded = await load(await this.#folder(), path);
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
    integer('step', step, 0);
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
      const loaded = await load(await this.#folder(), found.path);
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
    const folder = await this.#folder();
    const entries = await this.#entries();
    const last = entries.find((entry) => entry.complete);
    const sequence = String((last?.sequence ?? 0) + 1).padStart(8, '0');
    const step = givenStep ?? (last?.step ?? 0) + 1;
    await folder.add(
      within(this.directory, `checkpoint-${sequence}-step-${step}.millrace`),
      contents,
    );

    const kept = entries
      .filter((entry) => entry.complete && entry.step !== step)
      .slice(0, this.#keep - 1);
    for (const { path } of entries.filter((entry) => !kept.includes(entry))) {
      await folder.remove(path);
    }
  }

  async #folder(): Promise<StoreFolder> {
    return isS3(this.directory) ? (await import('./bucket-folder.ts')).bucketFolder : localFolder;
  }

  async #checkpoints(): Promise<Entry[]> {
    return (await this.#entries()).filter((entry) => entry.complete);
  }

  /** The files that are the store's own, newest first. */
  async #entries(): Promise<Entry[]> {
    const names = await (await this.#folder()).names(this.directory);
    return names
      .map((name) => FILE_NAME.exec(name))
      .filter((match) => match !== null)
      .map(([name, sequence, step, temporary]) => ({
        path: within(this.directory, name),
        sequence: Number(sequence),
        step: Number(step),
        complete: temporary === undefined,
      }))
      .toSorted((first, second) => second.sequence - first.sequence);
  }
}

function checkDirectory(directory: string | URL): string {
  const isFileUrl = directory instanceof URL && directory.protocol === 'file:';
  const path =
    directory instanceof URL ? (isFileUrl ? fileURLToPath : textOf)(directory) : directory;
  if (typeof path !== 'string' || path === '') {
    throw invalidArgument(`CheckpointStore needs the path of a folder, but got ${show(path)}.`);
  }
  if (isS3(path)) return absoluteFolder(checkRemote(path));
  if (!/^(?!file:)[a-z][a-z\d+.-]+:\/\//i.test(path)) return absoluteFolder(path);
  throw new MillraceError(
    'ERR_UNSUPPORTED',
    `Cannot keep checkpoints in ${publicName(path)}. Give a path or an s3:// URL.`,
  );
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
async function load(folder: StoreFolder, path: string): Promise<Uint8Array | MillraceError> {
  const contents = await folder.read(path);
  try {
    const { version, payload } = unseal(contents);
    return version === WRAPPED ? payload : contents;
  } catch (error) {
    return new MillraceError('ERR_CHECKPOINT_CORRUPT', `${path}: ${messageOf(error)}`, {
      source: { path },
    });
  }
}
