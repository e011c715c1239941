import type { Span, View } from './geometry.ts';

/** The size that sharp reduces a large image to, and the same view of that smaller image. */
export interface Reduction {
  readonly width: number;
  readonly height: number;
  readonly view: View;
}

/**
 * Without the addon, an image with more pixels is reduced by sharp first. From about here that takes
 * less CPU than a full decode, and it bounds the WASM memory, which never shrinks.
 */
const LARGE_PIXELS = 1 << 23;
/** The window keeps this multiple of the result's size, so that the last filter sets the look. */
const OVERSAMPLING = 2;

export function isLarge(image: { readonly width: number; readonly height: number }): boolean {
  return image.width * image.height > LARGE_PIXELS;
}

/** The factor by which the addon shrinks a JPEG while decoding it. Those between save no time. */
export function shrinkOf({ rows, columns }: View): number {
  const reduction = Math.min(rows.length / rows.count, columns.length / columns.count);
  return [8, 4, 2].find((factor) => reduction >= factor * OVERSAMPLING) ?? 1;
}

export function planReduction(
  image: { readonly width: number; readonly height: number; readonly format: string },
  view: View,
): Reduction {
  const width = reducedExtent(image.width, view.columns);
  const height = reducedExtent(image.height, view.rows);
  const reduction = Math.min(image.width / width, image.height / height);
  const block = image.format === 'jpeg' ? shrinkOnLoad(reduction) : 1;
  const columns = rescale(view.columns, image.width - (image.width % block), width);
  const rows = rescale(view.rows, image.height - (image.height % block), height);
  return { width, height, view: { ...view, rows, columns } };
}

function reducedExtent(extent: number, { count, length }: Span): number {
  return Math.min(extent, Math.ceil((extent * OVERSAMPLING * count) / length));
}

/**
 * The factor by which sharp shrinks a JPEG while decoding it. It drops the pixels left over at the
 * right and bottom, which would shift the result by a fraction of a pixel.
 */
function shrinkOnLoad(reduction: number): number {
  return [8, 4, 2].find((factor) => reduction >= factor + 1) ?? 1;
}

function rescale(span: Span, from: number, to: number): Span {
  const start = (span.start * to) / from;
  const length = (span.length * to) / from;
  const end = Math.min(to, Math.ceil(start + length));
  return { ...span, start, length, first: Math.floor(start), end };
}
