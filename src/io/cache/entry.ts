import { performance } from 'node:perf_hooks';
import {
  summarizeCause,
  type CauseSummary,
  type ErrorCode,
  type ErrorDetails,
  type MillraceError,
} from '../../errors.ts';
import { isFailure, type Chunk } from '../../graph/chunk.ts';
import type { Origin } from '../../graph/operator.ts';
import { msgpackShards } from '../msgpack/shards.ts';
import type { ShardFolder } from '../writing/folder.ts';
import { Grouper } from '../writing/groups.ts';
import type { Shard } from '../writing/manifest.ts';
import type { Piece } from '../writing/shard-format.ts';
import { isFile, storedName, versionOf, WORKING_FOLDER } from './sources.ts';

/** What the manifest of an entry keeps. This and `StoredFailure` are stored formats. */
export interface Job {
  readonly origin: { readonly epoch: string; readonly round: number; readonly keys: string[] };
  /** The files that were read or listed, and that the entry's name does not account for. */
  readonly files: readonly (readonly [path: string, version: string])[];
}

/** A line of the entry's rejects. The shard has a placeholder at its position. */
export interface StoredFailure extends Omit<ErrorDetails, 'cause'> {
  readonly position: number;
  readonly code: ErrorCode;
  readonly message: string;
  readonly cause?: CauseSummary | undefined;
}

/** The elements of one dataset that are on disk: all of them, or the first so many. */
export interface Entry {
  readonly path: string;
  readonly origin: Origin;
  readonly files: ReadonlyMap<string, string>;
  readonly shards: readonly Shard[];
  readonly failures: readonly StoredFailure[];
}

export const lengthOf = ({ shards }: Entry): number =>
  shards.reduce((sum, { elements }) => sum + elements, 0);

const SHARD_BYTES = 64 * 1024 * 1024;
/** An interruption loses no more work than this. */
const SHARD_MS = 10_000;
const WRITE_BYTES = 256 * 1024;

/** Work on an entry that goes on after its cursor has closed. A later pass waits for it. */
export const settling = new Map<string, Promise<unknown>>();

/** Adds elements to an entry. It holds the folder until it is closed. */
export class Filler implements Entry {
  readonly path: string;
  readonly origin: Origin;
  readonly files: Map<string, string>;
  readonly failures: StoredFailure[];
  /** The elements that it has been given, and those that the entry began with. */
  length: number;
  readonly #folder: ShardFolder;
  #unwritten: Uint8Array[] = [];
  #unwrittenBytes = 0;
  #shard = { bytes: 0, begunAt: performance.now() };
  #work: Promise<unknown> = Promise.resolve();
  #noting: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(folder: ShardFolder, { path, origin, files, failures }: Omit<Entry, 'shards'>) {
    this.path = path;
    this.origin = origin;
    this.files = new Map(files);
    this.failures = [...failures];
    this.length = folder.elements;
    this.#folder = folder;
  }

  get shards(): readonly Shard[] {
    return this.#folder.shards;
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  /** Of two versions the first counts, since some elements came from it. */
  note(source: string, version: string): void {
    const name = storedName(source);
    if (this.files.has(name)) return;
    this.files.set(name, version);
    this.note(WORKING_FOLDER, process.cwd());
    if (isFile(name) || version !== '') return;
    const noted = versionOf(name).then((found) => this.files.set(name, found));
    this.#noting = this.#noting.then(() => noted);
  }

  /** It encodes at once, since the consumer may change or release the elements. */
  add(chunk: Chunk): Promise<void> | undefined {
    const grouper = new Grouper(msgpackShards.groupBytes, this.length);
    const values = chunk.map((element, i) =>
      isFailure(element) ? this.#reject(element.error, this.length + i) : element,
    );
    for (const { elements, first } of [...grouper.add(values), grouper.cut()]) {
      const encoding = { first, spec: undefined, compression: undefined };
      const { bytes } = msgpackShards.encode(elements, encoding) as Piece;
      this.#unwritten.push(bytes);
      this.#unwrittenBytes += bytes.length;
      this.#shard.bytes += bytes.length;
    }
    this.length += chunk.length;
    const { bytes, begunAt } = this.#shard;
    if (bytes >= SHARD_BYTES || performance.now() - begunAt >= SHARD_MS) return this.commit();
    return this.#unwrittenBytes >= WRITE_BYTES ? this.#track(this.#write()) : undefined;
  }

  /** Makes a shard of what has been added since the last one. */
  commit(): Promise<void> {
    const folder = this.#folder;
    const count = this.length - folder.elements;
    if (count === 0) return Promise.resolve();
    this.#shard = { bytes: 0, begunAt: performance.now() };
    // The position is all that a later fill needs, so there is no checkpoint.
    const milestone = folder.milestone(new Uint8Array());
    const written = Promise.all([this.#write(), this.#noting]);
    return this.#track(written.then(() => folder.commit(count, milestone, this.#job)));
  }

  /** Gives up the folder. It never rejects: an entry that is left unfinished is taken up again. */
  close({ isWhole = false } = {}): Promise<void> {
    if (this.#closing !== undefined) return this.#closing;
    this.#closing = this.#work
      .then(() => this.#noting)
      .then(() => (isWhole ? this.#folder.finish(this.#job) : undefined))
      .catch(() => undefined)
      .then(() => this.#folder.close())
      .then(() => void settling.delete(this.path));
    settling.set(this.path, this.#closing);
    return this.#closing;
  }

  get #job(): Job {
    const { epoch, round, keys } = this.origin;
    return {
      origin: { epoch: String(epoch), round, keys: keys.map(String) },
      files: [...this.files],
    };
  }

  #reject(error: MillraceError, position: number): undefined {
    const { code, message, node, index, source } = error;
    const cause = error.cause === undefined ? undefined : summarizeCause(error.cause);
    const failure = { position, code, message, node, index, source, cause };
    this.failures.push(failure);
    this.#folder.reject(failure);
  }

  #write(): Promise<void> {
    const pieces = this.#unwritten.splice(0);
    this.#unwrittenBytes = 0;
    return this.#folder.append(pieces.length === 1 ? pieces[0] : Buffer.concat(pieces));
  }

  #track(work: Promise<void>): Promise<void> {
    this.#work = work;
    return work;
  }
}
