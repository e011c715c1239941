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

/** The number of scans in the image that `segments` begin. Whatever follows its end is not counted. */
export function countScans(bytes: Buffer, segments: readonly Segment[]): number {
  let scans = 1;
  let offset = bytes.indexOf(Marker.fill, segments.at(-1)?.end);
  while (offset >= 0 && offset + SEGMENT_PREFIX_BYTES <= bytes.length) {
    const marker = bytes[offset + 1];
    if (marker === Marker.endOfImage) break;
    if (marker === Marker.startOfScan) scans++;
    const length = startsSegment(marker) ? 2 + bytes.readUInt16BE(offset + 2) : 1;
    offset = bytes.indexOf(Marker.fill, offset + length);
  }
  return scans;
}

function startsSegment(marker: number): boolean {
  const standsAlone = marker >= Marker.firstRestart && marker <= Marker.endOfImage;
  return marker >= Marker.baselineFrame && marker !== Marker.fill && !standsAlone;
}
