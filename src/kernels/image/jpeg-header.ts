import { readOrientation } from './exif.ts';
import type { StoredImage } from './geometry.ts';
import { countScans, Marker, type Segment } from './jpeg-segments.ts';

export interface JpegHeader extends StoredImage {
  /** Huffman-coded, 8 bits a sample, and grey or three-channel: what libjpeg turns into RGB. */
  readonly isOrdinary: boolean;
  readonly bitsPerSample: number;
  /** How many times a decoder goes over the image. A sequential one counts as one pass. */
  readonly passes: number;
}

/** The range 0xc0 to 0xcf, less the three markers in it that start no frame. */
const FRAME_MARKERS: ReadonlySet<number> = new Set([
  0xc0, 0xc1, 0xc2, 0xc3, 0xc5, 0xc6, 0xc7, 0xc9, 0xca, 0xcb, 0xcd, 0xce, 0xcf,
]);
/** Precision, height, width and the number of channels. */
const FRAME_BYTES = 6;

/** Gives undefined if the segments describe no picture. */
export function readJpegHeader(
  bytes: Buffer,
  segments: readonly Segment[],
): JpegHeader | undefined {
  const frame = segments.find(({ marker }) => FRAME_MARKERS.has(marker));
  if (frame === undefined || frame.end - frame.start < FRAME_BYTES) return undefined;
  const bitsPerSample = bytes[frame.start];
  const height = bytes.readUInt16BE(frame.start + 1);
  const width = bytes.readUInt16BE(frame.start + 3);
  const channels = bytes[frame.start + 5];
  if (width === 0 || height === 0) return undefined;

  let orientation: number | undefined;
  for (const { marker, start, end } of segments) {
    if (marker === Marker.exif) orientation ??= readOrientation(bytes.subarray(start, end));
  }
  const isOrdinary =
    frame.marker <= Marker.progressiveFrame &&
    bitsPerSample === 8 &&
    (channels === 1 || channels === 3);
  const passes = frame.marker <= Marker.sequentialFrame ? 1 : countScans(bytes, segments);
  return { width, height, orientation: orientation ?? 1, isOrdinary, bitsPerSample, passes };
}
