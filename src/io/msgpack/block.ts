import { crc32 } from 'node:zlib';

// A header is a MessagePack extension of 16 bytes, so a shard is a plain stream of MessagePack
// values. Little-endian: magic (5 bytes), version (1), payload length (4), the payload's CRC-32 (4),
// and the CRC-32 of all before it (4). This is a stored format.
export const MAGIC = Buffer.from('\xd8MRBK', 'latin1');
export const VERSION = 1;
export const HEADER_BYTES = 18;

const VERSION_OFFSET = 5;
const LENGTH_OFFSET = 6;
const CHECKSUM_OFFSET = 10;
const OWN_CHECKSUM_OFFSET = 14;

export interface Header {
  readonly version: number;
  readonly length: number;
  readonly checksum: number;
}

/** Fills in the header of a block whose payload is in place. */
export function frame(block: Buffer): Buffer {
  const [header, payload] = [block.subarray(0, HEADER_BYTES), block.subarray(HEADER_BYTES)];
  header.set(MAGIC);
  header[VERSION_OFFSET] = VERSION;
  header.writeUInt32LE(payload.length, LENGTH_OFFSET);
  header.writeUInt32LE(crc32(payload), CHECKSUM_OFFSET);
  header.writeUInt32LE(crc32(header.subarray(0, OWN_CHECKSUM_OFFSET)), OWN_CHECKSUM_OFFSET);
  return block;
}

/** Undefined unless `bytes` begins with an intact header. */
export function headerOf(bytes: Buffer): Header | undefined {
  if (bytes.length < HEADER_BYTES || !bytes.subarray(0, MAGIC.length).equals(MAGIC))
    return undefined;
  const sum = crc32(bytes.subarray(0, OWN_CHECKSUM_OFFSET));
  if (sum !== bytes.readUInt32LE(OWN_CHECKSUM_OFFSET)) return undefined;
  return {
    version: bytes[VERSION_OFFSET],
    length: bytes.readUInt32LE(LENGTH_OFFSET),
    checksum: bytes.readUInt32LE(CHECKSUM_OFFSET),
  };
}
