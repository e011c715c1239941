import type sharpFunction from 'sharp';
import type { Metadata, Sharp, SharpOptions } from 'sharp';
import { messageOf, MillraceError } from '../../errors.ts';
import { planView, type Placement, type Span, type View } from './geometry.ts';
import { cannotDecode, checkPixelCount, type ImageInput } from './input.ts';
import type { Settings } from './options.ts';

export type SharpModule = typeof sharpFunction;

/** RGB bytes as they are stored, and the view of them that makes the result. */
export interface Decoded {
  readonly pixels: Buffer;
  readonly width: number;
  readonly view: View;
}

/** An image with more pixels is not put in WASM memory, which never shrinks, at its full size. */
export const LARGE_PIXELS = 4_200_000;
/** A large image is reduced to this multiple of the result, so that the last filter sets the look. */
const OVERSAMPLING = 2;

/** The warnings of libjpeg that leave every pixel in place. Some cameras cause one in each file. */
const HARMLESS_WARNING =
  /extraneous bytes before marker|Invalid SOS parameters|unknown JFIF revision|Unknown Adobe color/;

let loading: Promise<SharpModule> | undefined;

export function loadSharp(): Promise<SharpModule> {
  return (loading ??= import('sharp').then((module) => module.default));
}

export async function decodeWithSharp(
  sharp: SharpModule,
  input: ImageInput,
  bytes: Buffer,
  settings: Settings,
  placement: Placement,
): Promise<Decoded> {
  const attempt = async (failOn: SharpOptions['failOn']): Promise<Decoded> => {
    const metadata = await sharp(bytes, { failOn, limitInputPixels: false }).metadata();
    checkPixelCount(input, metadata, settings.maxPixels);
    const { width, height, orientation = 1 } = metadata;
    const view = planView({ width, height, orientation }, settings, placement);
    // The JPEG binding applies no colour profile, so neither does this, unless inks need one.
    const ignoreIcc = metadata.space !== 'cmyk';
    const image = sharp(bytes, { failOn, ignoreIcc, limitInputPixels: false }).removeAlpha().raw();
    // sharp is not asked to crop: it would stop reading there, and miss a cut further down.
    if (width * height > LARGE_PIXELS) return reduce(sharp, image, metadata, view);
    return { pixels: await image.toBuffer(), width, view };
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
  { width, height, hasAlpha }: Metadata,
  view: View,
): Promise<Decoded> {
  // sharp removes alpha last, after resizing has blackened whatever is transparent.
  const opaque = hasAlpha
    ? sharp(await image.toBuffer(), {
        raw: { width, height, channels: 3 },
        limitInputPixels: false,
      }).raw()
    : image;
  const [newWidth, columns] = reduceAxis(width, view.columns);
  const [newHeight, rows] = reduceAxis(height, view.rows);
  const pixels = await opaque
    .resize(newWidth, newHeight, { fit: 'fill', kernel: 'cubic' })
    .toBuffer();
  return { pixels, width: newWidth, view: { ...view, rows, columns } };
}

function reduceAxis(extent: number, span: Span): [extent: number, span: Span] {
  const reduced = Math.min(extent, Math.ceil((extent * OVERSAMPLING * span.count) / span.length));
  const start = (span.start * reduced) / extent;
  return [reduced, { ...span, start, length: (span.length * reduced) / extent }];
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
