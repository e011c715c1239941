import { crc32 } from 'node:zlib';
import type { StoredFile } from './storage.ts';

// Checkpoints hold identities, so these never change.
const SAMPLE_COUNT = 16;
const SAMPLE_BYTES = 64 * 1024;

/** The size and a checksum: of a small file whole, and of a large one in even samples. */
export async function identify(size: number, read: StoredFile['read']): Promise<string> {
  const stride = (size - SAMPLE_BYTES) / (SAMPLE_COUNT - 1);
  const samples = await Promise.all(
    stride <= SAMPLE_BYTES
      ? [read(0, size)]
      : Array.from({ length: SAMPLE_COUNT }, (_, index) =>
          read(Math.round(index * stride), SAMPLE_BYTES),
        ),
  );
  const checksum = samples.reduce((sum, sample) => crc32(sample, sum), 0);
  return `${size}:${checksum.toString(16)}`;
}
