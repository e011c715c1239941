import type { Awaitable } from '../../awaitable.ts';
import { installAdvice, type MillraceError } from '../../errors.ts';
import type { Context } from '../../graph/context.ts';
import { isRemote } from '../../remote/location.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { kernel } from '../kernel.ts';
import { decodeWithAddon, loadAddon, MAX_ADDON_PIXELS } from './addon.ts';
import { drawPlacement, planView, type Placement, type Span, type View } from './geometry.ts';
import {
  cannotDecode,
  checkPixelCount,
  fetchInput,
  readInput,
  retain,
  type ImageInput,
} from './input.ts';
import { readJpegHeader, type JpegHeader } from './jpeg-header.ts';
import { repairJpeg } from './jpeg-repair.ts';
import { isJpeg, readSegments } from './jpeg-segments.ts';
import type { ImageDType, Settings } from './options.ts';
import { isLarge } from './reduction.ts';
import { Resampler } from './resampler.ts';
import { CHANNELS } from './shape.ts';
import { decodeWithSharp, loadSharp, type Decoded } from './sharp.ts';
import { decodeWithTurbo, loadTurbo, TURBO_PACKAGE } from './turbo.ts';

/** A scan of a few bytes can cost a pass over every pixel. Encoders write about ten. */
const MAX_SCANS = 500;

/** The kernel behind `decodeImage`. Pool threads find it among this module's exports. */
export const decode = kernel(import.meta.url, decodeElement, { setup: () => new Resampler() });

function decodeElement(
  input: ImageInput,
  context: Context<Settings, Resampler>,
): Awaitable<Tensor<ImageDType>> {
  const placement = drawPlacement(context.args, () => context.random());
  if (typeof input !== 'string' || !isRemote(input)) {
    return decodeBytes(input, readInput(input), placement, context);
  }
  return fetchInput(input, context.signal).then((bytes) =>
    decodeBytes(input, bytes, placement, context),
  );
}

function decodeBytes(
  input: ImageInput,
  original: Buffer,
  placement: Placement,
  { args: settings, state: resampler }: Context<Settings, Resampler>,
): Awaitable<Tensor<ImageDType>> {
  const segments = readSegments(original);
  const bytes = repairJpeg(original, segments);
  const header = readJpegHeader(bytes, segments);
  if (header !== undefined) checkJpeg(input, header, settings);

  if (suitsAddon(header)) {
    const { module: addon } = loadAddon();
    const view = planView(header, settings, placement);
    const result = addon && decodeWithAddon(addon, bytes, header, view, settings);
    if (result) return result;
  }
  if (suitsTurbo(header)) {
    const { module: turbo } = loadTurbo();
    if (turbo && decodeWithTurbo(turbo, bytes, resampler.source(header.width, header.height))) {
      return resampler.resample(planView(header, settings, placement), settings);
    }
  }
  // sharp also tries what those two refused, such as a whole JPEG with padding after its pixels.
  const { module: sharp, error } = loadSharp();
  if (sharp === undefined) throw withoutSharp(input, bytes, header, error);
  return decodeWithSharp(sharp, input, retain(bytes), settings, placement).then((decoded) =>
    resampler.resample(copyWindow(decoded, resampler), settings),
  );
}

function checkJpeg(input: ImageInput, header: JpegHeader, { maxPixels }: Settings): void {
  checkPixelCount(input, header, maxPixels);
  const { bitsPerSample, passes } = header;
  if (bitsPerSample > 8) {
    const reason = `it is a JPEG of ${bitsPerSample} bits a sample. Convert it to 8 bits, or to PNG.`;
    throw cannotDecode(input, 'ERR_UNSUPPORTED', reason);
  }
  if (passes > MAX_SCANS) {
    throw cannotDecode(
      input,
      'ERR_LIMIT',
      `it has ${passes} scans, and the limit is ${MAX_SCANS}.`,
    );
  }
}

function suitsAddon(header: JpegHeader | undefined): header is JpegHeader {
  return header?.isOrdinary === true && header.width * header.height <= MAX_ADDON_PIXELS;
}

function suitsTurbo(header: JpegHeader | undefined): header is JpegHeader {
  return header !== undefined && header.isOrdinary && !isLarge(header);
}

/** Gives the resampler only the pixels in view, and returns the view of that copy. */
function copyWindow({ pixels, width, view }: Decoded, resampler: Resampler): View {
  const { rows, columns } = view;
  const target = resampler.source(columns.end - columns.first, rows.end - rows.first);
  const rowBytes = (columns.end - columns.first) * CHANNELS;
  for (let row = rows.first; row < rows.end; row++) {
    const start = (row * width + columns.first) * CHANNELS;
    pixels.copy(target, (row - rows.first) * rowBytes, start, start + rowBytes);
  }
  return { ...view, rows: moveToOrigin(rows), columns: moveToOrigin(columns) };
}

function moveToOrigin(span: Span): Span {
  return { ...span, start: span.start - span.first, first: 0, end: span.end - span.first };
}

function withoutSharp(
  input: ImageInput,
  bytes: Buffer,
  header: JpegHeader | undefined,
  cause: unknown,
): MillraceError {
  const hasBadHeader = header === undefined && isJpeg(bytes);
  const wasRefused =
    (suitsAddon(header) && loadAddon().module !== undefined) ||
    (suitsTurbo(header) && loadTurbo().module !== undefined);
  if (hasBadHeader || wasRefused) {
    const reason =
      'it is cut short or damaged. To read JPEGs with minor flaws, run: npm install sharp';
    return cannotDecode(input, 'ERR_DATA_LOSS', reason);
  }
  const packages = suitsTurbo(header) ? `sharp ${TURBO_PACKAGE}@2` : 'sharp';
  return cannotDecode(input, 'ERR_UNSUPPORTED', installAdvice('it', packages), cause);
}
