import type sharpFunction from 'sharp';
import type { Metadata, Sharp, SharpOptions } from 'sharp';
import { messageOf, MillraceError } from '../../errors.ts';
import { uninterruptible } from '../beacon.ts';
import { optionalPackage } from '../optional.ts';
import { planView, type Placement, type View } from './geometry.ts';
import { cannotDecode, checkPixelCount, type ImageInput } from './input.ts';
import type { Settings } from './options.ts';
import { isLarge, planReduction } from './reduction.ts';

export type SharpModule = typeof sharpFunction;

/** RGB bytes as they are stored, and the view of them that makes the result. */
export interface Decoded {
  readonly pixels: Buffer;
  readonly width: number;
  readonly view: View;
}

/** Below 'warning', sharp paints the missing part of a damaged JPEG grey. The limit is `maxPixels`. */
const STRICT: SharpOptions = { failOn: 'warning', limitInputPixels: false };

export const loadSharp = optionalPackage<SharpModule>('sharp');

export async function decodeWithSharp(
  sharp: SharpModule,
  input: ImageInput,
  bytes: Buffer,
  settings: Settings,
  placement: Placement,
): Promise<Decoded> {
  let metadata: Metadata | undefined;
  try {
    metadata = await uninterruptible(() => sharp(bytes, STRICT).metadata());
    checkPixelCount(input, metadata, settings.maxPixels);
    const { width, height, orientation = 1 } = metadata;
    const view = planView({ width, height, orientation }, settings, placement);
    // The JPEG binding applies no colour profile, so neither does this, unless inks need one.
    const image = sharp(bytes, { ...STRICT, ignoreIcc: metadata.space !== 'cmyk' });
    if (!isPackedLab(metadata)) image.removeAlpha();
    // sharp is not asked to crop: it would stop reading there, and miss a cut further down.
    if (isLarge(metadata)) return await reduce(sharp, image, metadata, view);
    return { pixels: await pixelsOf(image), width, view };
  } catch (error) {
    throw error instanceof MillraceError ? error : explain(input, error, metadata);
  }
}

/** sharp takes the fourth byte of an 8-bit Lab pixel for alpha, and loops for ever removing it. */
function isPackedLab({ space, depth }: Metadata): boolean {
  return space === 'lab' && depth === 'uchar';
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
    ? sharp(await pixelsOf(image), { ...STRICT, raw: { width, height, channels: 3 } })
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

/** Leaves libvips' own words to `cause`: with decodes under way at once, they can be another image's. */
function explain(input: ImageInput, error: unknown, metadata?: Metadata): MillraceError {
  if (metadata?.compression === 'hevc') {
    const reason = "it is a HEIC image, which sharp's own builds cannot read. Convert it to JPEG.";
    return cannotDecode(input, 'ERR_UNSUPPORTED', reason, error);
  }
  if (messageOf(error).includes('unsupported image format')) {
    const reason = 'it is not recognised as a JPEG, PNG, WebP, GIF, TIFF, AVIF or SVG image.';
    return cannotDecode(input, 'ERR_UNSUPPORTED', reason, error);
  }
  return cannotDecode(input, 'ERR_DATA_LOSS', 'it is cut short or damaged.', error);
}
