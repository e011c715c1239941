import type { Settings } from './options.ts';

/** An image as it is stored, and the EXIF orientation (1 to 8) that turns it upright. */
export interface StoredImage {
  readonly width: number;
  readonly height: number;
  readonly orientation: number;
}

/** One element's random choices. */
export interface Placement {
  /** Where the window lies in the room that it has, from 0 (top or left) to below 1. */
  readonly position: number | 'center';
  readonly flipped: boolean;
}

/** The stretch of a stored axis that becomes `count` pixels of the result. */
export interface Span {
  readonly start: number;
  readonly length: number;
  readonly count: number;
  /** The whole pixels that may be read: from `first`, up to but not including `end`. */
  readonly first: number;
  readonly end: number;
  /** The result runs from the end of the stretch to its start. */
  readonly reversed: boolean;
}

/** Crop, resize, flip and orientation, all in the coordinates of the stored image. */
export interface View {
  readonly rows: Span;
  readonly columns: Span;
  /** Stored rows become the result's columns. */
  readonly transposed: boolean;
}

/** The orientations whose stored pixels run against the upright image's x axis, and its y axis. */
const RIGHT_TO_LEFT: readonly number[] = [2, 3, 6, 7];
const BOTTOM_TO_TOP: readonly number[] = [3, 4, 7, 8];

/** The number of draws depends on the settings alone, never on the image or its decoder. */
export function drawPlacement({ crop, randomFlip }: Settings, random: () => number): Placement {
  return {
    // The window fills one axis, so one draw places it.
    position: crop === 'random' ? random() : 'center',
    flipped: randomFlip && random() < 0.5,
  };
}

export function planView(image: StoredImage, settings: Settings, placement: Placement): View {
  const transposed = image.orientation >= 5;
  const width = transposed ? image.height : image.width;
  const height = transposed ? image.width : image.height;
  const [resultHeight, resultWidth] = settings.size;
  const scale =
    settings.crop === 'none' ? Infinity : Math.min(width / resultWidth, height / resultHeight);

  const span = (extent: number, count: number, isBackward: boolean, flipped: boolean): Span => {
    const length = Math.max(1, Math.min(extent, Math.round(count * scale)));
    const room = extent - length;
    const { position } = placement;
    const offset = Math.floor(position === 'center' ? room / 2 : position * (room + 1));
    const start = isBackward ? room - offset : offset;
    const reversed = isBackward !== flipped;
    return { start, length, count, first: start, end: start + length, reversed };
  };
  const across = span(
    width,
    resultWidth,
    RIGHT_TO_LEFT.includes(image.orientation),
    placement.flipped,
  );
  const down = span(height, resultHeight, BOTTOM_TO_TOP.includes(image.orientation), false);
  return { rows: transposed ? across : down, columns: transposed ? down : across, transposed };
}
