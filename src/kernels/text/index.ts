import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { invalidArgument, show } from '../../errors.ts';
import { checkOptionNames, integer } from '../../graph/params.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import type { Kernel } from '../kernel.ts';
import type { Settings } from './numbering.ts';
import { split } from './split.ts';
import { checkTokens } from './vocabulary.ts';

export type TokenizeOptions =
  | {
      /** Hashes each token to an id from 1 to this. */
      readonly buckets: number;
      readonly vocabulary?: undefined;
    }
  | {
      /** A file of one token a line, or the tokens. Ids count from 1, and unknown tokens get the one after the last. */
      readonly vocabulary: string | URL | readonly string[];
      readonly buckets?: undefined;
    };

/** What `tokenize` returns. Its options are already bound, so it takes no `with`. */
export type Tokenizer = Kernel<string | Uint8Array, Tensor<'int32'>, never>;

const MAX_BUCKETS = 2 ** 31 - 1;

/** Makes a kernel that splits a line at ASCII whitespace and gives its tokens' ids. None is 0. */
export function tokenize(options: TokenizeOptions): Tokenizer {
  return split.with(checkOptions(options));
}

function checkOptions(options: TokenizeOptions): Settings {
  checkOptionNames(options, ['buckets', 'vocabulary']);
  const { buckets, vocabulary } = options;
  if ((buckets === undefined) === (vocabulary === undefined)) {
    throw invalidArgument('tokenize takes either buckets or a vocabulary.');
  }
  if (vocabulary !== undefined) return checkVocabulary(vocabulary);
  if (integer('buckets', buckets, 1) <= MAX_BUCKETS) return { buckets };
  throw invalidArgument(`buckets must be at most ${MAX_BUCKETS}, but got ${buckets}.`);
}

function checkVocabulary(vocabulary: unknown): Settings {
  if (Array.isArray(vocabulary)) {
    checkTokens(vocabulary);
    return { lines: vocabulary.join('\n') };
  }
  const place = vocabulary instanceof URL ? vocabulary.href : vocabulary;
  if (typeof place === 'string' && place.startsWith('file:')) return { path: fileURLToPath(place) };
  if (typeof place === 'string' && !/^\w+:\/\//.test(place)) return { path: resolve(place) };
  throw invalidArgument(
    `vocabulary must be a path, a file URL or a list of tokens, but got ${show(place)}.`,
  );
}
