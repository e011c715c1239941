import { isUtf8 } from 'node:buffer';
import { MillraceError } from '../../errors.ts';
import { sizeOf } from '../../tensor/nested.ts';
import type { Grid } from '../fixed-length/grid.ts';
import type { Contents } from '../reading/contents.ts';
import { parseItemType, parseShape, type ItemType } from './item-type.ts';
import { damagedHeader, parseLiteral } from './literal.ts';

/** An array as rows. Places count as if they lay one after another, in Fortran order too. */
export interface ArrayLayout extends Grid {
  readonly type: ItemType;
  /** A 0-d array has one. */
  readonly rows: number;
  readonly rowShape: readonly number[];
  /** The items of a row lie apart, because the first index varies fastest. */
  readonly isFortran: boolean;
}

const MAGIC = Buffer.from('\x93NUMPY', 'latin1');
const ZIP_MAGIC = Buffer.from('PK');
const LENGTH_AT = MAGIC.length + 2;
/** NumPy itself reads no more than 10,000 unless it is told to. */
const MAX_HEADER_BYTES = 1024 * 1024;

export async function readLayout(contents: Contents): Promise<ArrayLayout> {
  const { text, start } = await readHeaderText(contents);
  const header = parseLiteral(text);
  if (!(header instanceof Map)) throw damagedHeader('it is not a dictionary');
  const order = header.get('fortran_order');
  if (typeof order !== 'boolean') throw damagedHeader('it lacks fortran_order');
  const type = parseItemType(header.get('descr'));
  const [rows = 1, ...rowShape] = parseShape(header.get('shape'));
  const recordBytes = type.size * sizeOf(rowShape);
  const isFortran = order && rows > 0 && recordBytes > type.size;
  return { start, recordBytes, type, rows, rowShape, isFortran };
}

async function readHeaderText(contents: Contents): Promise<{ text: string; start: number }> {
  checkMagic((await contents.peek(0, MAGIC.length)).bytes);
  const lead = await contents.read(0, LENGTH_AT + 4, 'its header');
  const [major, minor] = lead.subarray(MAGIC.length);
  if (major < 1 || major > 3 || minor !== 0) {
    const message = `it is in version ${major}.${minor} of the .npy format, and 1 to 3 are supported.`;
    throw new MillraceError('ERR_UNSUPPORTED', message);
  }
  const lengthBytes = major === 1 ? 2 : 4;
  const length = lead.readUIntLE(LENGTH_AT, lengthBytes);
  if (length > MAX_HEADER_BYTES) {
    const message = `its header has ${length} bytes, and the most allowed is ${MAX_HEADER_BYTES}.`;
    throw new MillraceError('ERR_LIMIT', message);
  }
  const bytes = await contents.read(LENGTH_AT + lengthBytes, length, 'its header');
  if (major === 3 && !isUtf8(bytes)) throw damagedHeader('it is not UTF-8');
  const text = bytes.toString(major === 3 ? 'utf8' : 'latin1');
  return { text, start: LENGTH_AT + lengthBytes + length };
}

/** A file that ends inside the magic passes, and is then found to be cut. */
function checkMagic(bytes: Buffer): void {
  if (bytes.equals(MAGIC.subarray(0, bytes.length))) return;
  if (bytes.subarray(0, ZIP_MAGIC.length).equals(ZIP_MAGIC)) {
    const message =
      'it is an .npz or another zip archive. Unzip it, and read the .npy files inside.';
    throw new MillraceError('ERR_UNSUPPORTED', message);
  }
  const message = 'it is not an .npy file. If it is compressed, set the option compression.';
  throw new MillraceError('ERR_DATA_LOSS', message);
}
