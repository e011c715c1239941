import { crc32 } from 'node:zlib';
import { invalidArgument, MillraceError, type ErrorCode } from '../errors.ts';

/** What a kind of sealed bytes begins with, and how errors speak of it. */
interface Kind {
  readonly magic: Buffer;
  readonly noun: string;
  readonly writer: string;
  readonly reader: string;
  readonly code: ErrorCode;
}

export const CHECKPOINT: Kind = {
  magic: Buffer.from('MILLRACE', 'latin1'),
  noun: 'checkpoint',
  writer: 'save()',
  reader: 'iterator({ restore })',
  code: 'ERR_CHECKPOINT_CORRUPT',
};

export const PIPELINE: Kind = {
  magic: Buffer.from('MILLPIPE', 'latin1'),
  noun: 'serialized pipeline',
  writer: 'serialize()',
  reader: 'Dataset.deserialize()',
  code: 'ERR_DATA_LOSS',
};

// Little-endian: magic (8 bytes), version (4), payload length (8), payload, CRC-32 of all before it (4).
const VERSION_OFFSET = 8;
const LENGTH_OFFSET = VERSION_OFFSET + 4;
const PAYLOAD_OFFSET = LENGTH_OFFSET + 8;
const CHECKSUM_BYTES = 4;

/** Wraps a payload so that damage shows: MessagePack alone decodes most flipped bits happily. */
export function seal(payload: Uint8Array, version: number, kind = CHECKPOINT): Uint8Array {
  const checksumOffset = PAYLOAD_OFFSET + payload.length;
  const sealed = Buffer.alloc(checksumOffset + CHECKSUM_BYTES);
  sealed.set(kind.magic);
  sealed.writeUInt32LE(version, VERSION_OFFSET);
  sealed.writeBigUInt64LE(BigInt(payload.length), LENGTH_OFFSET);
  sealed.set(payload, PAYLOAD_OFFSET);
  sealed.writeUInt32LE(crc32(sealed.subarray(0, checksumOffset)), checksumOffset);
  return sealed;
}

/** Checks and opens what `seal` made. The payload is a view of `bytes`. */
export function unseal(
  bytes: Uint8Array,
  kind = CHECKPOINT,
): { version: number; payload: Uint8Array } {
  const sealed = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const { noun, writer } = kind;
  const corrupt = (message: string): MillraceError => new MillraceError(kind.code, message);
  const magic = sealed.subarray(0, VERSION_OFFSET);
  if (!magic.equals(kind.magic.subarray(0, magic.length))) {
    const other = [CHECKPOINT, PIPELINE].find((each) => magic.equals(each.magic));
    throw other === undefined
      ? corrupt(`These bytes are not a ${noun}: they lack the header that ${writer} writes.`)
      : invalidArgument(
          `These bytes are a ${other.noun}, not a ${noun}. Give them to ${other.reader}.`,
        );
  }
  if (sealed.length < PAYLOAD_OFFSET) {
    throw corrupt(`The ${noun} is cut short: it ends in its header, at byte ${sealed.length}.`);
  }
  const checksumOffset = PAYLOAD_OFFSET + Number(sealed.readBigUInt64LE(LENGTH_OFFSET));
  const length = checksumOffset + CHECKSUM_BYTES;
  if (sealed.length < length) {
    throw corrupt(`The ${noun} is cut short: it has ${sealed.length} of ${length} bytes.`);
  }
  if (sealed.length > length) {
    throw corrupt(`The ${noun} has trailing bytes: ${sealed.length} where ${length} belong.`);
  }
  if (crc32(sealed.subarray(0, checksumOffset)) !== sealed.readUInt32LE(checksumOffset)) {
    throw corrupt(`The ${noun} is damaged: its checksum does not match its contents.`);
  }
  return {
    version: sealed.readUInt32LE(VERSION_OFFSET),
    payload: sealed.subarray(PAYLOAD_OFFSET, checksumOffset),
  };
}
