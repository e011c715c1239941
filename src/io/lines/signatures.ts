import { MillraceError } from '../../errors.ts';

const compressed = (name: string): string =>
  `it is compressed with ${name}. Set compression: '${name}'.`;

/** The first bytes, in hexadecimal, of files that are often taken for text. */
const SIGNATURES: readonly (readonly [start: RegExp, problem: string])[] = [
  [/^1f8b08/, compressed('gzip')],
  [/^28b52ffd/, compressed('zstd')],
  [/^425a683.314159265359/, 'it is compressed with bzip2. Decompress it first.'],
  [/^fd377a585a00/, 'it is compressed with xz. Decompress it first.'],
  [/^504b0304/, 'it is a zip archive or a workbook. Unpack it, or save it as CSV.'],
  [/^5041523115/, 'it is a Parquet file. Use readParquet().'],
];

export const LONGEST_SIGNATURE_BYTES = 10;

/** Otherwise the error would ask for an encoding, and under Windows-1252 any bytes pass for text. */
export function checkIsText(bytes: Buffer): void {
  const start = bytes.toString('hex', 0, LONGEST_SIGNATURE_BYTES);
  const problem = SIGNATURES.find(([signature]) => signature.test(start))?.[1];
  if (problem !== undefined) throw new MillraceError('ERR_DATA_LOSS', problem);
}
