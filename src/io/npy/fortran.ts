import { MillraceError } from '../../errors.ts';
import { viewOf } from '../../tensor/dtypes.ts';
import { sizeOf } from '../../tensor/nested.ts';
import type { Contents } from '../reading/contents.ts';
import type { ArrayLayout } from './header.ts';
import { copyStrided } from './strides.ts';

// In Fortran order the file is a series of runs. Each holds one item of every row, so a block of
// rows takes a read from every run, and blocks are large to make those reads few.
const BLOCK_BYTES = 16 * 1024 * 1024;
/** Reading across a gap of this size costs about as much as another read. */
const LARGEST_GAP_BYTES = 32 * 1024;
const READ_BYTES = 1024 * 1024;
const MAX_COMPRESSED_BYTES = 256 * 1024 * 1024;

const rowsPerBlock = ({ recordBytes }: ArrayLayout): number => Math.ceil(BLOCK_BYTES / recordBytes);

/** A row is whole if the last run has its item. */
function wholeRows({ start, rows, recordBytes, type }: ArrayLayout, size: number): number {
  const lastRun = start + rows * (recordBytes - type.size);
  return Math.max(0, Math.min(rows, Math.floor((size - lastRun) / type.size)));
}

/** The offsets of the second and later blocks. A compressed file is a single block. */
export function blockBoundaries({ size }: Contents, layout: ArrayLayout): number[] {
  const { start, rows, recordBytes } = layout;
  if (size === undefined) {
    if (rows * recordBytes <= MAX_COMPRESSED_BYTES) return [];
    throw new MillraceError(
      'ERR_LIMIT',
      `a compressed array in Fortran order is held whole, and may have ${MAX_COMPRESSED_BYTES} ` +
        'bytes at most. Decompress it, or save numpy.ascontiguousarray(a).',
    );
  }
  const step = rowsPerBlock(layout);
  const length = Math.ceil(wholeRows(layout, size) / step) - 1;
  return Array.from({ length }, (_, block) => start + (block + 1) * step * recordBytes);
}

/** The block that starts at row `first` in row-major order, as far as the file has whole rows. */
export async function readFortranBlock(
  contents: Contents,
  layout: ArrayLayout,
  first: number,
): Promise<Buffer> {
  const { start, rows, recordBytes, rowShape, type } = layout;
  const isHeld = contents.size === undefined;
  const size =
    contents.size ?? start + (await contents.peek(start, rows * recordBytes)).bytes.length;
  const count = Math.min(wholeRows(layout, size) - first, isHeld ? rows : rowsPerBlock(layout));
  const block = Buffer.allocUnsafeSlow(count * recordBytes);
  const output = viewOf(block);
  const [runs, runBytes, wanted] = [sizeOf(rowShape), rows * type.size, count * type.size];
  const runsPerRead = runBytes - wanted > LARGEST_GAP_BYTES ? 1 : Math.ceil(READ_BYTES / runBytes);
  for (let run = 0; run < runs && count > 0; run += runsPerRead) {
    const taken = Math.min(runsPerRead, runs - run);
    const offset = start + run * runBytes + first * type.size;
    const input = viewOf(await contents.read(offset, (taken - 1) * runBytes + wanted, 'the array'));
    for (let i = 0; i < taken; i++) {
      const source = { view: input, start: i * runBytes, stride: type.size };
      const target = {
        view: output,
        start: rowMajor(run + i, rowShape) * type.size,
        stride: recordBytes,
      };
      copyStrided(source, target, count, type.size);
    }
  }
  return block;
}

/** Turns an index whose first dimension varies fastest into one whose last does. */
function rowMajor(index: number, shape: readonly number[]): number {
  let [result, rest] = [0, index];
  for (const length of shape) {
    result = result * length + (rest % length);
    rest = Math.floor(rest / length);
  }
  return result;
}
