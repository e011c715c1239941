import type { Awaitable } from '../../awaitable.ts';
import type { MillraceError } from '../../errors.ts';
import type { Context } from '../../graph/context.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { kernel } from '../kernel.ts';
import { boundsOf, drawPlacement, planView, type View } from './geometry.ts';
import { cannotDecode, checkPixelCount, readInput, retain, type ImageInput } from './input.ts';
import { isJpeg, readJpegHeader, type JpegHeader } from './jpeg-header.ts';
import type { ImageDType, Settings } from './options.ts';
import { CHANNELS, Resampler } from './resampler.ts';
import { decodeWithSharp, LARGE_PIXELS, loadSharp, type Decoded } from './sharp.ts';
import { decodeWithTurbo, hasTurbo, TURBO_PACKAGE } from './turbo.ts';

/** The kernel behind `decodeImage`. Pool threads find it among this module's exports. */
export const decode = kernel(import.meta.url, decodeElement, { setup: () => new Resampler() });

function decodeElement(
  input: ImageInput,
  context: Context<Settings, Resampler>,
): Awaitable<Tensor<ImageDType>> {
  const { args: settings, state: resampler } = context;
  const placement = drawPlacement(settings, () => context.random());
  const bytes = readInput(input);
  const header = readJpegHeader(bytes);
  if (header !== undefined) checkPixelCount(input, header, settings.maxPixels);

  if (header !== undefined && suitsTurbo(header) && hasTurbo()) {
    if (decodeWithTurbo(bytes, resampler.source(header.width, header.height))) {
      return resampler.resample(planView(header, settings, placement), settings);
    }
  }
  // sharp also judges what the binding refused: it can tell a harmless flaw from lost pixels.
  const retained = retain(bytes);
  return loadSharp().then(
    async (sharp) => {
      const decoded = await decodeWithSharp(sharp, input, retained, settings, placement);
      return resampler.resample(copyWindow(decoded, resampler), settings);
    },
    (error: unknown) => {
      throw withoutSharp(input, retained, header, error);
    },
  );
}

function suitsTurbo({ isOrdinary, width, height }: JpegHeader): boolean {
  return isOrdinary && width * height <= LARGE_PIXELS;
}

/** Gives the resampler only the pixels in view, and returns the view of that copy. */
function copyWindow({ pixels, width, view }: Decoded, resampler: Resampler): View {
  const [top, bottom] = boundsOf(view.rows);
  const [left, right] = boundsOf(view.columns);
  const target = resampler.source(right - left, bottom - top);
  const rowBytes = (right - left) * CHANNELS;
  for (let row = top; row < bottom; row++) {
    const start = (row * width + left) * CHANNELS;
    pixels.copy(target, (row - top) * rowBytes, start, start + rowBytes);
  }
  return {
    ...view,
    rows: { ...view.rows, start: view.rows.start - top },
    columns: { ...view.columns, start: view.columns.start - left },
  };
}

function withoutSharp(
  input: ImageInput,
  bytes: Buffer,
  header: JpegHeader | undefined,
  cause: unknown,
): MillraceError {
  const isDamaged = header === undefined ? isJpeg(bytes) : suitsTurbo(header) && hasTurbo();
  if (isDamaged) {
    const reason =
      'it is cut short or damaged. sharp reads JPEGs with minor flaws: npm install sharp';
    return cannotDecode(input, 'ERR_DATA_LOSS', reason);
  }
  const packages =
    header !== undefined && suitsTurbo(header) ? `${TURBO_PACKAGE}@2 sharp` : 'sharp';
  const reason = `the optional package that reads it did not load. Run: npm install ${packages}`;
  return cannotDecode(input, 'ERR_UNSUPPORTED', reason, cause);
}
