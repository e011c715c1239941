import { invalidArgument, MillraceError, show } from '../../errors.ts';

/** How an encoding spells line ends, so that lines can be found before they are decoded. */
export interface CodeUnits {
  readonly bytes: 1 | 2;
  /** Shows bytes as a string of one character for each code unit, without checking them. */
  readonly view: 'latin1' | 'utf16le';
  readonly lineFeed: string;
  readonly carriageReturn: string;
}

const BYTE_ORDER_MARKS: Readonly<Record<string, Buffer>> = {
  'utf-8': Buffer.of(0xef, 0xbb, 0xbf),
  'utf-16le': Buffer.of(0xff, 0xfe),
  'utf-16be': Buffer.of(0xfe, 0xff),
};

/** The standard name for one of an encoding's labels. */
export function checkEncoding(label: string): string {
  if (label === 'bytes') return label;
  const name = standardName(label);
  // ISO-2022-JP carries state from line to line, so reading could not resume between them.
  if (name === undefined || name === 'iso-2022-jp') {
    throw invalidArgument(
      "encoding must be 'bytes' or an encoding such as 'utf-8', 'utf-16le', 'utf-16be' or " +
        `'windows-1252', but is ${show(label)}.`,
    );
  }
  return name;
}

function standardName(label: string): string | undefined {
  try {
    // Node's own spelling is not among the standard labels.
    return new TextDecoder(label === 'utf16le' ? 'utf-16le' : label).encoding;
  } catch {
    return undefined;
  }
}

export function codeUnitsOf(encoding: string): CodeUnits {
  switch (encoding) {
    case 'utf-16le':
      return { bytes: 2, view: 'utf16le', lineFeed: '\n', carriageReturn: '\r' };
    case 'utf-16be':
      return { bytes: 2, view: 'utf16le', lineFeed: '\u0A00', carriageReturn: '\u0D00' };
    default:
      return { bytes: 1, view: 'latin1', lineFeed: '\n', carriageReturn: '\r' };
  }
}

/** A strict decoder of whole lines, which throws on bytes that are not valid. */
export function createDecoder(encoding: string): (bytes: Buffer) => string {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  // Node 20 decodes Windows-1252 as Latin-1 unless it streams. Single bytes leave no state behind.
  const options = { stream: encoding === 'windows-1252' };
  return (bytes) => decoder.decode(bytes, options);
}

/** The length of the mark that starts a file. Another encoding's mark fails the file. */
export function byteOrderMarkLength(start: Buffer, encoding: string): number {
  for (const [name, mark] of Object.entries(BYTE_ORDER_MARKS)) {
    if (!start.subarray(0, mark.length).equals(mark)) continue;
    if (name === encoding) return mark.length;
    if (encoding === 'bytes') return name === 'utf-8' ? mark.length : 0;
    throw new MillraceError(
      'ERR_DATA_LOSS',
      `the file starts with the byte order mark of ${name}, but is being read as ${encoding}. ` +
        `Set the encoding option to '${name}'.`,
    );
  }
  return 0;
}
