import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Tensor } from '../../src/index.ts';

const FOLDER = 'test/fixtures/formats';
const SUFFIX = '.expected.json';

/** Each file of a format, with what a real reader returned for it. See the README in that folder. */
export function fixturesOf(format: string, root = FOLDER) {
  return readdirSync(join(root, format))
    .filter((name) => name.endsWith(SUFFIX))
    .map((name) => ({
      name: name.slice(0, -SUFFIX.length),
      path: join(root, format, name.slice(0, -SUFFIX.length)),
      answer: JSON.parse(readFileSync(join(root, format, name), 'utf8')),
    }));
}

/** A value in the notation of the recorded answers. */
export function asAnswer(value: unknown): unknown {
  if (typeof value === 'bigint') {
    return Number.isSafeInteger(Number(value)) ? Number(value) : { $int: String(value) };
  }
  if (typeof value === 'number') {
    if (Object.is(value, -0)) return { $float: '-0' };
    return Number.isFinite(value) ? value : { $float: String(value) };
  }
  if (value instanceof Uint8Array) return bytesAsAnswer(Buffer.from(value));
  if (value instanceof Tensor) return asAnswer(value.toArray());
  if (Array.isArray(value) || value instanceof Map) return [...value].map(asAnswer);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, asAnswer(part)]));
}

function bytesAsAnswer(bytes: Buffer) {
  if (bytes.length > 1024) {
    return { $sha256: createHash('sha256').update(bytes).digest('hex'), length: bytes.length };
  }
  const text = bytes.toString();
  const isReadable = Buffer.from(text).equals(bytes) && !/[^\P{Cc}\t\n\r]/u.test(text);
  return isReadable ? text : { $hex: bytes.toString('hex') };
}

/** An answer with all its short bytes spelt in hex or all as text, whichever `asAnswer` would choose. */
export function normalized(answer: unknown): unknown {
  if (Array.isArray(answer)) return answer.map(normalized);
  if (typeof answer !== 'object' || answer === null) return answer;
  if ('$hex' in answer) return bytesAsAnswer(Buffer.from(answer.$hex as string, 'hex'));
  if ('$decimal' in answer) return answer.$decimal;
  return Object.fromEntries(Object.entries(answer).map(([key, part]) => [key, normalized(part)]));
}
