/** One marked segment of a JPEG. Its contents, after the marker and the length, are `[start, end)`. */
export interface Segment {
  readonly marker: number;
  readonly start: number;
  readonly end: number;
}

export const Marker = {
  baselineFrame: 0xc0,
  sequentialFrame: 0xc1,
  progressiveFrame: 0xc2,
  firstRestart: 0xd0,
  startOfImage: 0xd8,
  endOfImage: 0xd9,
  startOfScan: 0xda,
  jfif: 0xe0,
  exif: 0xe1,
  /** Begins each marker, and may be repeated before one. */
  fill: 0xff,
} as const;

/** A marker and a length, two bytes each. */
export const SEGMENT_PREFIX_BYTES = 4;

export function isJpeg(bytes: Buffer): boolean {
  return bytes[0] === Marker.fill && bytes[1] === Marker.startOfImage;
}

/**
 * The segments up to and including the first scan's header, passing over stray bytes as libjpeg
 * does. There are none unless the bytes begin with a whole JPEG header.
 */
export function readSegments(bytes: Buffer): Segment[] {
  if (!isJpeg(bytes)) return [];
  const segments: Segment[] = [];
  let offset = 2;
  while (offset + SEGMENT_PREFIX_BYTES <= bytes.length) {
    const marker = bytes[offset + 1];
    if (bytes[offset] !== Marker.fill || !startsSegment(marker)) {
      offset++;
      continue;
    }
    const start = offset + SEGMENT_PREFIX_BYTES;
    const end = offset + 2 + bytes.readUInt16BE(offset + 2);
    if (end < start || end > bytes.length) return [];
    segments.push({ marker, start, end });
    if (marker === Marker.startOfScan) return segments;
    offset = end;
  }
  return [];
}

function startsSegment(marker: number): boolean {
  const standsAlone = marker >= Marker.firstRestart && marker <= Marker.endOfImage;
  return marker >= Marker.baselineFrame && marker !== Marker.fill && !standsAlone;
}
