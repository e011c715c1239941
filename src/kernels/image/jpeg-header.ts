import { readOrientation } from './exif.ts';
import type { StoredImage } from './geometry.ts';

export interface JpegHeader extends StoredImage {
  /** Huffman-coded, 8 bits a sample, and grey or three-channel: what the binding turns into RGB. */
  readonly isOrdinary: boolean;
}

const Marker = {
  progressiveFrame: 0xc2,
  startOfImage: 0xd8,
  startOfScan: 0xda,
  exif: 0xe1,
  fill: 0xff,
} as const;

/** The range 0xc0 to 0xcf, less the three markers in it that start no frame. */
const FRAME_MARKERS: ReadonlySet<number> = new Set([
  0xc0, 0xc1, 0xc2, 0xc3, 0xc5, 0xc6, 0xc7, 0xc9, 0xca, 0xcb, 0xcd, 0xce, 0xcf,
]);
/** Precision, height, width and the number of channels. */
const FRAME_BYTES = 6;

export function isJpeg(bytes: Buffer): boolean {
  return bytes[0] === Marker.fill && bytes[1] === Marker.startOfImage;
}

/** Reads the segments before the first scan. Gives undefined unless they are a whole JPEG header. */
export function readJpegHeader(bytes: Buffer): JpegHeader | undefined {
  if (!isJpeg(bytes)) return undefined;
  let frame: Omit<JpegHeader, 'orientation'> | undefined;
  let orientation: number | undefined;
  let offset = 2;
  while (offset + 4 <= bytes.length && bytes[offset] === Marker.fill) {
    const marker = bytes[offset + 1];
    if (marker === Marker.startOfScan) return frame && { ...frame, orientation: orientation ?? 1 };
    if (marker === Marker.fill) {
      offset++;
      continue;
    }
    const start = offset + 4;
    offset += 2 + bytes.readUInt16BE(offset + 2);
    if (marker === Marker.exif) orientation ??= readOrientation(bytes.subarray(start, offset));
    else if (FRAME_MARKERS.has(marker)) frame ??= readFrame(marker, bytes.subarray(start, offset));
  }
  return undefined;
}

function readFrame(marker: number, segment: Buffer): Omit<JpegHeader, 'orientation'> | undefined {
  if (segment.length < FRAME_BYTES) return undefined;
  const precision = segment[0];
  const height = segment.readUInt16BE(1);
  const width = segment.readUInt16BE(3);
  const channels = segment[5];
  if (width === 0 || height === 0) return undefined;
  const isOrdinary =
    marker <= Marker.progressiveFrame && precision === 8 && (channels === 1 || channels === 3);
  return { width, height, isOrdinary };
}
