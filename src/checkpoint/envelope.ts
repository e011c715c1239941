import { crc32 } from 'node:zlib';
import { MillraceError } from '../errors.ts';

// Little-endian: magic, version (4 bytes), payload length (8), payload, CRC-32 of all before it (4).
const MAGIC = Buffer.from('MILLRACE', 'latin1');
const VERSION_OFFSET = MAGIC.length;
const LENGTH_OFFSET = VERSION_OFFSET + 4;
const PAYLOAD_OFFSET = LENGTH_OFFSET + 8;
const CHECKSUM_BYTES = 4;

/** Wraps a payload so that damage shows: MessagePack alone decodes most flipped bits happily. */
export function seal(payload: Uint8Array, version: number): Uint8Array {
  const checksumOffset = PAYLOAD_OFFSET + payload.length;
  const sealed = Buffer.alloc(checksumOffset + CHECKSUM_BYTES);
  sealed.set(MAGIC);
  sealed.writeUInt32LE(version, VERSION_OFFSET);
  sealed.writeBigUInt64LE(BigInt(payload.length), LENGTH_OFFSET);
  sealed.set(payload, PAYLOAD_OFFSET);
  sealed.writeUInt32LE(crc32(sealed.subarray(0, checksumOffset)), checksumOffset);
  return sealed;
}

/** Checks and opens what `seal` made. The payload is a view of `bytes`. */
export function unseal(bytes: Uint8Array): { version: number; payload: Uint8Array } {
  const sealed = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (!sealed.subarray(0, MAGIC.length).equals(MAGIC.subarray(0, sealed.length))) {
    throw corrupt('These bytes are not a checkpoint: they lack the header that save() writes.');
  }
  if (sealed.length < PAYLOAD_OFFSET) {
    throw corrupt(`The checkpoint is cut short: it ends in its header, at byte ${sealed.length}.`);
  }
  const checksumOffset = PAYLOAD_OFFSET + Number(sealed.readBigUInt64LE(LENGTH_OFFSET));
  const length = checksumOffset + CHECKSUM_BYTES;
  if (sealed.length < length) {
    throw corrupt(`The checkpoint is cut short: it has ${sealed.length} of ${length} bytes.`);
  }
  if (sealed.length > length) {
    throw corrupt(`The checkpoint has trailing bytes: ${sealed.length} where ${length} belong.`);
  }
  if (crc32(sealed.subarray(0, checksumOffset)) !== sealed.readUInt32LE(checksumOffset)) {
    throw corrupt('The checkpoint is damaged: its checksum does not match its contents.');
  }
  return {
    version: sealed.readUInt32LE(VERSION_OFFSET),
    payload: sealed.subarray(PAYLOAD_OFFSET, checksumOffset),
  };
}

function corrupt(message: string): MillraceError {
  return new MillraceError('ERR_CHECKPOINT_CORRUPT', message);
}
