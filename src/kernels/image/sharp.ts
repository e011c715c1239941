import type sharpFunction from 'sharp';
import type { Metadata, Sharp, SharpOptions } from 'sharp';
import { messageOf, MillraceError } from '../../errors.ts';
import { uninterruptible } from '../beacon.ts';
import { planView, type Placement, type View } from './geometry.ts';
import { cannotDecode, checkPixelCount, type ImageInput } from './input.ts';
import { optionalPackage } from './optional.ts';
import type { Settings } from './options.ts';
import { isLarge, planReduction } from './reduction.ts';

export type SharpModule = typeof sharpFunction;

/** RGB bytes as they are stored, and the view of them that makes the result. */
export interface Decoded {
  readonly pixels: Buffer;
  readonly width: number;
  readonly view: View;
}

/** The warnings of libjpeg that leave every pixel in place. Some cameras cause one in each file. */
const HARMLESS_WARNING =
  /extraneous bytes before marker|Invalid SOS parameters|unknown JFIF revision|Unknown Adobe color/;

export const loadSharp = optionalPackage<SharpModule>('sharp');

export async function decodeWithSharp(
  sharp: SharpModule,
  input: ImageInput,
  bytes: Buffer,
  settings: Settings,
  placement: Placement,
): Promise<Decoded> {
  const attempt = async (failOn: SharpOptions['failOn']): Promise<Decoded> => {
    const options = { failOn, limitInputPixels: false };
    const metadata = await uninterruptible(() => sharp(bytes, options).metadata());
    checkPixelCount(input, metadata, settings.maxPixels);
    const { width, height, orientation = 1 } = metadata;
    const view = planView({ width, height, orientation }, settings, placement);
    // The JPEG binding applies no colour profile, so neither does this, unless inks need one.
    const ignoreIcc = metadata.space !== 'cmyk';
    const image = sharp(bytes, { ...options, ignoreIcc }).removeAlpha();
    // sharp is not asked to crop: it would stop reading there, and miss a cut further down.
    if (isLarge(metadata)) return reduce(sharp, image, metadata, view);
    return { pixels: await pixelsOf(image), width, view };
  };
  try {
    // Below 'warning', sharp paints the missing part of a damaged JPEG grey.
    return await attempt('warning').catch((error: unknown) => {
      if (HARMLESS_WARNING.test(messageOf(error))) return attempt('error');
      throw error;
    });
  } catch (error) {
    throw error instanceof MillraceError ? error : explain(input, error);
  }
}

async function reduce(
  sharp: SharpModule,
  image: Sharp,
  metadata: Metadata,
  view: View,
): Promise<Decoded> {
  const { width, height, hasAlpha } = metadata;
  // sharp removes alpha last, after resizing has blackened whatever is transparent.
  const opaque = hasAlpha
    ? sharp(await pixelsOf(image), { raw: { width, height, channels: 3 }, limitInputPixels: false })
    : image;
  const reduced = planReduction(metadata, view);
  const resized = opaque.resize(reduced.width, reduced.height, { fit: 'fill', kernel: 'cubic' });
  return { pixels: await pixelsOf(resized), width: reduced.width, view: reduced.view };
}

/**
 * If its thread is ended while sharp queues the work, sharp turns that into an ordinary error, and
 * the thread runs on.
 */
function pixelsOf(image: Sharp): Promise<Buffer> {
  return uninterruptible(() => image.raw().toBuffer());
}

function explain(input: ImageInput, error: unknown): MillraceError {
  const message = messageOf(error);
  if (message.includes('unsupported image format')) {
    const reason = 'it is not a JPEG, PNG, WebP, GIF, TIFF, AVIF or SVG image.';
    return cannotDecode(input, 'ERR_UNSUPPORTED', reason, error);
  }
  const reason = `it is cut short or damaged (${message.split('\n')[0].trim()}).`;
  return cannotDecode(input, 'ERR_DATA_LOSS', reason, error);
}
