import type { FileOptions } from '../file-options.ts';
import { compressionOf } from '../compression.ts';
import { localStorage } from '../local-storage.ts';
import type { Stamp } from '../storage.ts';
import { CompressedContents, PlainContents, type Contents } from './contents.ts';
import type { Format, Preface } from './format.ts';
import { BLOCK_SPAN, failedPart, isLastPart, readSpan, type Part, type Span } from './part.ts';

/** All that the calling thread learns by opening a file. */
export interface Head {
  readonly path: string;
  /** Undefined if the file could not be opened. */
  readonly stamp?: Stamp;
  /** Undefined if it is not of its format. */
  readonly preface?: Preface<unknown>;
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
  { compression = compressionOf(path) }: FileOptions,
  known?: Stamp,
): Promise<{ contents: Contents; stamp: Stamp }> {
  const file = await localStorage.open(path, known);
  const { size, identity, version } = file;
  const contents =
    compression === 'none'
      ? new PlainContents(path, file)
      : new CompressedContents(path, file, compression);
  return { contents, stamp: { size, identity, version } };
}

/** Many files may be opened ahead, so this leaves none open. */
export async function readHead<Options extends FileOptions, Layout>(
  format: Format<Options, Layout>,
  path: string,
  options: Options,
): Promise<Head> {
  let contents: Contents | undefined;
  let stamp: Stamp | undefined;
  try {
    ({ contents, stamp } = await openContents(path, options));
    const preface = await format.open(contents, options);
    const { layout, start, boundaries } = preface;
    // The first block of such a file may be huge, and a restore may not need it.
    const isPutOff = boundaries !== undefined && stamp.size > 2 * BLOCK_SPAN;
    const stop = start.offset + (isPutOff ? 0 : BLOCK_SPAN);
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
    contents ??= (await openContents(path, options, stamp)).contents;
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
  return part;
}
