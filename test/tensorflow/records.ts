import { readFileSync } from 'node:fs';

/** The records of a sound, uncompressed TFRecord file. */
export function recordsOf(path: string): Buffer[] {
  const bytes = readFileSync(path);
  const records: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += 16 + records.at(-1)!.length) {
    records.push(bytes.subarray(at + 12, at + 12 + bytes.readUInt32LE(at)));
  }
  return records;
}
