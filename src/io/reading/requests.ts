import { compressionOf, withEncoding } from '../compression.ts';
import type { FileOptions } from '../file-options.ts';
import { OPENING_BYTES, type Stamp } from '../storage.ts';
import { openFile } from '../stored-files.ts';
import { CompressedContents, PlainContents, type Contents } from './contents.ts';
import type { Format, Preface } from './format.ts';
import {
  BLOCK_SPAN,
  failedPart,
  isLastPart,
  MARGIN_BYTES,
  readSpan,
  type Part,
  type Span,
} from './part.ts';

/** All that the calling thread learns by opening a file. */
export interface Head {
  readonly path: string;
  /** Undefined if the file could not be opened. */
  readonly stamp?: Stamp;
  /** Undefined if it is not of its format. */
  readonly preface?: Preface<unknown>;
  /** Or sequential, which comes to the same. */
  readonly isCompressed?: boolean;
  /** Its first records, which for a small file are all of them. */
  readonly part: Part;
}

/** Asks any thread for a part of a file that has been opened before. */
export interface PartRequest extends Span {
  readonly path: string;
  readonly stamp: Stamp;
  readonly layout: unknown;
  /** Names a compressed file's decompressor, which the thread keeps for the next request. */
  readonly lane: string | undefined;
  readonly isOutline?: boolean | undefined;
}

async function openContents(
  path: string,
  options: FileOptions,
  signal: AbortSignal | undefined,
  known?: Stamp,
): Promise<{ contents: Contents; stamp: Stamp }> {
  const file = await openFile(path, known, signal);
  const { stamp } = file;
  try {
    const compression = withEncoding(options.compression ?? compressionOf(path), stamp);
    const contents =
      compression === 'none' && !stamp.isSequential
        ? new PlainContents(path, file)
        : new CompressedContents(path, file, compression);
    return { contents, stamp };
  } catch (error) {
    file.close();
    throw error;
  }
}

/** Where the first part stops. That of a remote file is what opening it has fetched. */
function firstStop(
  contents: Contents,
  { start, boundaries }: Preface<unknown>,
  size: number,
): number {
  // The first block of such a file may be huge, and a restore may not need it.
  if (boundaries !== undefined && size > 2 * BLOCK_SPAN) return start.offset;
  const isAtHand = contents.isRemote && contents.size !== undefined;
  const atHand = size <= OPENING_BYTES ? size : OPENING_BYTES - 2 * MARGIN_BYTES;
  return Math.max(start.offset + BLOCK_SPAN, isAtHand ? atHand : 0);
}

/** Many files may be opened ahead, so this leaves none open. */
export async function readHead<Options extends FileOptions, Layout>(
  format: Format<Options, Layout>,
  path: string,
  options: Options,
  signal?: AbortSignal,
): Promise<Head> {
  let contents: Contents | undefined;
  let stamp: Stamp | undefined;
  try {
    ({ contents, stamp } = await openContents(path, options, signal));
    const preface = await format.open(contents, options);
    const { layout, start } = preface;
    const stop = firstStop(contents, preface, stamp.size);
    const part = await readSpan(format, { contents, options, layout }, { from: start, stop });
    return { path, stamp, preface, isCompressed: contents.size === undefined, part };
  } catch (error) {
    return { path, stamp, part: failedPart(undefined, error, path) };
  } finally {
    contents?.close();
  }
}

/** The decompressors on this thread, by the signal that ends them and by lane. They are only a cache. */
const kept = new WeakMap<AbortSignal, Map<string, Contents>>();

function keptUntil(signal: AbortSignal): Map<string, Contents> {
  if (!kept.has(signal)) {
    const lanes = new Map<string, Contents>();
    signal.addEventListener('abort', () => lanes.forEach((contents) => contents.close()));
    kept.set(signal, lanes);
  }
  return kept.get(signal)!;
}

export async function readPart<Options extends FileOptions, Layout>(
  format: Format<Options, Layout>,
  request: PartRequest,
  options: Options,
  signal: AbortSignal,
): Promise<Part> {
  const { path, stamp, lane = '', from, isOutline } = request;
  const lanes = keptUntil(signal);
  let contents = lanes.get(lane);
  try {
    contents ??= (await openContents(path, options, signal, stamp)).contents;
  } catch (error) {
    return failedPart(typeof from === 'number' ? undefined : from, error, path);
  }
  const isKept = lane !== '' && !signal.aborted;
  if (isKept) lanes.set(lane, contents);
  const part = await readSpan(
    format,
    { contents, options, layout: request.layout as Layout, isOutline },
    request,
  );
  if (!isKept || isLastPart(part)) {
    lanes.delete(lane);
    contents.close();
  }
  if (format.keepsBytes || !(contents instanceof PlainContents)) return part;
  return { ...part, scrap: contents.toScrap() };
}
