import { promisify } from 'node:util';
import { gunzip, inflate } from 'node:zlib';
import { Download } from './download.ts';
import { RemoteError, unsupported } from './failure.ts';

const LARGEST_BYTES = 2 ** 31 - 1;

/** All of a remote file, without its Content-Encoding. */
export async function readWhole(location: string, signal?: AbortSignal): Promise<Buffer> {
  const download = new Download(location, signal);
  const blocks: Buffer[] = [];
  let length = 0;
  for await (const block of download.blocks(0)) {
    const { size } = download.edition!;
    length += block.length;
    if ((size === Infinity ? length : size) > LARGEST_BYTES) {
      throw new RemoteError('ERR_LIMIT', 'it has 2 GiB or more.', { reason: 'EFBIG' });
    }
    blocks.push(block);
  }
  const bytes = Buffer.concat(blocks);
  const { encoding } = download.edition!;
  if (encoding === undefined) return bytes;
  if (encoding === 'zstd') throw unsupported('it is sent with the Content-Encoding zstd.');
  const expand = promisify(encoding === 'gzip' ? gunzip : inflate);
  return expand(bytes, { maxOutputLength: LARGEST_BYTES });
}
