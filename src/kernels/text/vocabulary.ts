import { readFileSync, statSync } from 'node:fs';
import { invalidArgument, MillraceError, show } from '../../errors.ts';
import { fileError } from '../../file-error.ts';

const MAX_FILE_BYTES = 128 * 1024 * 1024;
const MAX_TOKENS = 2 ** 24;

const WORDS = /[^\t-\r ]+/g;

/** The token on each line, or '' if it is blank. Blank lines at the end are left out. */
export function readVocabulary(path: string): string[] {
  const lines = readText(path).split(/\r\n?|\n/, MAX_TOKENS + 1);
  if (lines.length > MAX_TOKENS) throw tooLarge(path, `${MAX_TOKENS} lines`);
  const tokens = lines.map((text, i) => {
    const words = text.match(WORDS) ?? [''];
    if (words.length === 1) return words[0];
    throw new MillraceError(
      'ERR_INVALID_ARGUMENT',
      `Line ${i + 1} of the vocabulary ${path} is ${show(text)}, but must be one token.`,
      { source: { path, line: i + 1 } },
    );
  });
  tokens.length = tokens.findLastIndex((token) => token !== '') + 1;
  if (tokens.length === 0) throw invalidArgument(`The vocabulary ${path} has no tokens.`);
  return tokens;
}

export function checkTokens(tokens: readonly unknown[]): void {
  if (tokens.length === 0) throw invalidArgument('The vocabulary has no tokens.');
  for (const [i, token] of tokens.entries()) {
    if (typeof token === 'string' && !/[\t-\r ]/.test(token)) continue;
    throw invalidArgument(
      `vocabulary[${i}] must be a string with no whitespace, but is ${show(token)}.`,
    );
  }
}

function readText(path: string): string {
  const bytes = readBytes(path);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    const message = `The vocabulary ${path} is not UTF-8. Save it in that encoding.`;
    throw new MillraceError('ERR_DATA_LOSS', message, { source: { path }, cause });
  }
}

function readBytes(path: string): Buffer {
  try {
    if (statSync(path).size <= MAX_FILE_BYTES) return readFileSync(path);
  } catch (error) {
    throw fileError(error, { path });
  }
  throw tooLarge(path, '128 MiB');
}

function tooLarge(path: string, limit: string): MillraceError {
  const message = `The vocabulary ${path} has more than ${limit}. Use buckets instead.`;
  return new MillraceError('ERR_LIMIT', message, { source: { path } });
}
