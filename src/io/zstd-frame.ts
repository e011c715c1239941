// The header of a zstd frame, as in RFC 8878, section 3.1.1.1.

export const FRAME_MAGIC = 0xfd_2f_b5_28;
/** Where the byte is that describes the rest of the header. */
export const DESCRIPTOR_AT = 4;

export interface FrameHeader {
  readonly length: number;
  readonly hasChecksum: boolean;
  readonly needsDictionary: boolean;
  /** How far back a match may reach. */
  readonly windowBytes: number;
  /** After decompression. A writer of a stream need not tell. */
  readonly contentBytes: number | undefined;
}

function layoutOf(descriptor: number) {
  const isSingleSegment = (descriptor & 0b10_0000) !== 0;
  const dictionaryAt = isSingleSegment ? 5 : 6;
  const sizeAt = dictionaryAt + [0, 1, 2, 4][descriptor & 0b11];
  const length = sizeAt + [isSingleSegment ? 1 : 0, 2, 4, 8][descriptor >> 6];
  return { isSingleSegment, dictionaryAt, sizeAt, length };
}

export const headerLength = (descriptor: number): number => layoutOf(descriptor).length;

/** `frame` must have the whole header. */
export function parseFrameHeader(frame: Buffer): FrameHeader {
  const descriptor = frame[DESCRIPTOR_AT];
  const { isSingleSegment, dictionaryAt, sizeAt, length } = layoutOf(descriptor);
  const size = frame.subarray(sizeAt, length);
  const stored = size.reduceRight((sum, byte) => sum * 256 + byte, 0);
  const contentBytes = size.length === 0 ? undefined : stored + (size.length === 2 ? 256 : 0);
  return {
    length,
    hasChecksum: (descriptor & 0b100) !== 0,
    needsDictionary: frame.subarray(dictionaryAt, sizeAt).some((byte) => byte !== 0),
    windowBytes: isSingleSegment
      ? contentBytes!
      : 2 ** (10 + (frame[5] >> 3)) * (1 + (frame[5] & 0b111) / 8),
    contentBytes,
  };
}
