import type { ErrorCode } from '../../errors.ts';
import type { ElementSpec } from '../../tensor/spec.ts';
import type { Column } from '../../tensor/table/column.ts';
import type { FileOptions } from '../file-options.ts';
import type { Contents } from './contents.ts';

/**
 * A point between records, as checkpoints store it. `offset` counts bytes after decompression. With
 * the file's layout, it is all that reading on from there needs, so a format may add small fields.
 */
export interface Place {
  readonly offset: number;
  /** The number of the line at `offset`, from 1. */
  readonly line?: number;
}

/** A bad record. It fails alone, and reading goes on after it. */
export interface Problem {
  readonly row: number;
  readonly code: ErrorCode;
  /** Follows "Cannot read line 7 of PATH: ". It must name no line, since lines may be renumbered. */
  readonly message: string;
}

/** Consecutive records of a file. */
export interface Records<At extends Place = Place> {
  /** A row for each record. That of a bad record may hold anything. */
  readonly column: Column;
  /** In the order of their rows. */
  readonly problems?: readonly Problem[] | undefined;
  /** Where each record starts, in bytes after the place that reading began at. */
  readonly offsets?: Int32Array | undefined;
  /** The line that each starts on, counted from 0 at that place. */
  readonly lines?: Int32Array | undefined;
  readonly next: At;
  /** The file has no more. */
  readonly isLast?: boolean | undefined;
}

/** What the head or the foot of a file says. */
export interface Preface<Layout, At extends Place = Place> {
  /** Small plain data. It goes with every read, and is never stored. */
  readonly layout: Layout;
  /** The place of the first record. */
  readonly start: At;
  /**
   * For a file that is made of large blocks: the ascending offsets at which the second and later
   * ones start. Each block is read by one thread, from the place `{ offset }`.
   */
  readonly boundaries?: readonly number[] | undefined;
  /** For a file that is known to be just this many records of one size, from `start` on. */
  readonly grid?: { readonly count: number; readonly recordBytes: number } | undefined;
}

/** One file that a format is reading. */
export interface OpenFile<Options, Layout> {
  readonly contents: Contents;
  readonly options: Options;
  readonly layout: Layout;
  /** Only the number and places of the records are wanted, so their values may be anything. */
  readonly isOutline?: boolean | undefined;
}

/**
 * How a kind of file is read. It keeps no state between calls, so any thread can read any part of a
 * file, and the records never depend on where the parts are cut. What it throws fails the whole
 * file from that place on, with the message after "Cannot read PATH: ".
 */
export interface Format<Options extends FileOptions, Layout, At extends Place = Place> {
  readonly op: string;
  /** The options that it takes besides those of every reader. */
  readonly known: readonly string[];
  /** Its records lie in blocks that are too large to decode for the sake of one. */
  readonly isSequential?: boolean;
  /** It keeps views of what it has read for later reads, so those bytes must not be freed. */
  readonly keepsBytes?: boolean;
  /** Validates the options and gives them as plain data, which feeds the fingerprint. */
  check(options: Options): Options;
  spec(options: Options): ElementSpec;
  open(contents: Contents, options: Options): Promise<Preface<Layout, At>>;
  /**
   * Reads from `from`, and ends at the first place at or past the offset `stop`, or sooner. It must
   * move on or be the last. So it gives the records before any damage, and throws on the next call.
   */
  read(file: OpenFile<Options, Layout>, from: At, stop: number): Promise<Records<At>>;
  /**
   * Guesses the first place from `offset` up to `stop`, with `line` 0 if places have lines. This lets
   * threads share an uncompressed file. A wrong guess is found out, and costs only time.
   */
  locate?(file: OpenFile<Options, Layout>, offset: number, stop: number): Promise<At | undefined>;
}
