import { Marker, SEGMENT_PREFIX_BYTES, type Segment } from './jpeg-segments.ts';

const JFIF_SIGNATURE = 'JFIF\0';
/** A sequential scan's header ends with these: first and last coefficient, and no approximation. */
const SEQUENTIAL_SCAN = [0, 63, 0];

/**
 * Corrects the flaws in a header that libjpeg warns of and then ignores, which some cameras put in
 * every file. The decoders can then fail at any warning, as they must, since a warning is all that
 * tells of lost pixels. Their messages cannot tell the two kinds apart: the binding has none, and
 * sharp's come from a buffer that all threads share. Copies the bytes only if it changes any.
 */
export function repairJpeg(bytes: Buffer, segments: readonly Segment[]): Buffer {
  let repaired = bytes;
  const expect = (offset: number, value: number): void => {
    if (bytes[offset] === value) return;
    if (repaired === bytes) repaired = Buffer.from(bytes);
    repaired[offset] = value;
  };

  let previousEnd = 2;
  let isSequential = false;
  for (const { marker, start, end } of segments) {
    for (let stray = previousEnd; stray < start - SEGMENT_PREFIX_BYTES; stray++) {
      expect(stray, Marker.fill);
    }
    previousEnd = end;
    isSequential ||= marker === Marker.baselineFrame || marker === Marker.sequentialFrame;
    if (marker === Marker.jfif) {
      const majorVersion = start + JFIF_SIGNATURE.length;
      const isJfif = bytes.toString('latin1', start, majorVersion) === JFIF_SIGNATURE;
      if (isJfif && majorVersion < end) expect(majorVersion, 1);
    } else if (marker === Marker.startOfScan && isSequential) {
      const tail = end - SEQUENTIAL_SCAN.length;
      if (tail > start) SEQUENTIAL_SCAN.forEach((value, index) => expect(tail + index, value));
    }
  }
  return repaired;
}
