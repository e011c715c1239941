import { fileError } from '../../file-error.ts';
import { Failure } from '../../graph/chunk.ts';
import type { Scrap } from '../../tensor/free.ts';
import { weighColumn } from '../../tensor/table/table.ts';
import type { FileOptions } from '../file-options.ts';
import { PlainContents } from './contents.ts';
import type { Format, OpenFile, Place, Records } from './format.ts';

/** From a place that is known, or from the first that is guessed at or past an offset. */
export interface Span {
  readonly from: Place | number;
  readonly stop: number;
}

/** What one task read of a file. */
export interface Part {
  /** Undefined if no place was found. A guess counts its lines from 0. */
  readonly start: Place | undefined;
  readonly blocks: readonly Records[];
  readonly bytes: number;
  /** What ended the file after these blocks. */
  readonly failure?: Failure;
  readonly scrap?: Scrap | undefined;
}

/** An element that is kept for long holds on to its whole block. */
export const BLOCK_SPAN = 128 * 1024;
/** A part that has grown to this ends early. */
const LARGEST_PART_BYTES = 16 * 1024 * 1024;
/** Fetched on both sides of a span, for the records that lie across its ends. */
export const MARGIN_BYTES = 16 * 1024;

export const isLastPart = ({ blocks, failure }: Part): boolean =>
  failure !== undefined || blocks.at(-1)?.isLast === true;

export function failedPart(start: Place | undefined, error: unknown, path: string): Part {
  return { start, blocks: [], bytes: 0, failure: new Failure(fileError(error, { path })) };
}

function outlineOf(records: Records): Records {
  const { length } = records.column;
  return { ...records, column: { kind: 'values', length, values: [] }, problems: undefined };
}

/** It never rejects. A guess that leads to an error just ends, since the guess may be to blame. */
export async function readSpan<Options extends FileOptions, Layout>(
  format: Format<Options, Layout>,
  file: OpenFile<Options, Layout>,
  { from, stop }: Span,
): Promise<Part> {
  const { contents } = file;
  const isGuess = typeof from === 'number';
  const offset = isGuess ? from : from.offset;
  if (contents instanceof PlainContents) {
    // After a wrong guess, the rest of a file can look like one record.
    const bound = isGuess ? stop + (stop - offset) + 4 * BLOCK_SPAN : Infinity;
    contents.expect(Math.max(0, offset - MARGIN_BYTES), stop + MARGIN_BYTES, bound);
  }
  const blocks: Records[] = [];
  let [start, bytes] = [isGuess ? undefined : from, 0];
  try {
    start ??= await format.locate!(file, offset, stop);
    for (let place = start; place && place.offset < stop && bytes < LARGEST_PART_BYTES;) {
      const block = await format.read(file, place, Math.min(stop, place.offset + BLOCK_SPAN));
      const kept = file.isOutline ? outlineOf(block) : block;
      blocks.push(kept);
      bytes += weighColumn(kept.column);
      place = block.isLast ? undefined : block.next;
    }
    return { start, blocks, bytes };
  } catch (error) {
    if (isGuess) return { start, blocks, bytes };
    const { line, offset: at } = blocks.at(-1)?.next ?? from;
    const source = { path: contents.path, ...(line !== undefined && { line }), offset: at };
    return { start, blocks, bytes, failure: new Failure(fileError(error, source)) };
  }
}
