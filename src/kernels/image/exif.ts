import { viewOf } from '../../tensor/dtypes.ts';

const SIGNATURE = 'Exif\0\0';
const TIFF_HEADER_BYTES = 8;
const ENTRY_BYTES = 12;
const ORIENTATION_TAG = 0x0112;

/**
 * The orientation (1 to 8) in a JPEG's APP1 segment. Damaged metadata gives undefined, and is no
 * reason to refuse the picture.
 */
export function readOrientation(segment: Buffer): number | undefined {
  if (segment.toString('latin1', 0, SIGNATURE.length) !== SIGNATURE) return undefined;
  const tiff = segment.subarray(SIGNATURE.length);
  if (tiff.length < TIFF_HEADER_BYTES) return undefined;
  const isLittleEndian = tiff.toString('latin1', 0, 2) === 'II';
  const view = viewOf(tiff);

  const directory = view.getUint32(4, isLittleEndian);
  if (directory + 2 > tiff.length) return undefined;
  const entries = directory + 2;
  const end = Math.min(
    tiff.length,
    entries + ENTRY_BYTES * view.getUint16(directory, isLittleEndian),
  );
  for (let entry = entries; entry + ENTRY_BYTES <= end; entry += ENTRY_BYTES) {
    if (view.getUint16(entry, isLittleEndian) !== ORIENTATION_TAG) continue;
    const orientation = view.getUint16(entry + 8, isLittleEndian);
    return orientation >= 1 && orientation <= 8 ? orientation : undefined;
  }
  return undefined;
}
