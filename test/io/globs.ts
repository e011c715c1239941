export const TREE = [
  '!x.txt',
  '.cache/z.rec',
  '.hidden.txt',
  'B.txt',
  'a.txt',
  'copy (2).txt',
  'copy 2.txt',
  'folder.txt/inner.md',
  'img1.md',
  'img[1].md',
  'set [old]/0.rec',
  'train-extra/0.rec',
  'train/.git/1.rec',
  'train/0.rec',
  'train/deep/er/2.rec',
  '{a,b}.md',
];

const RECORDS = ['set [old]/0.rec', 'train-extra/0.rec', 'train/0.rec', 'train/deep/er/2.rec'];

export const CASES: [patterns: string[], files: string[]][] = [
  [['*.txt'], ['!x.txt', 'B.txt', 'a.txt', 'copy (2).txt', 'copy 2.txt']],
  [['?.txt'], ['B.txt', 'a.txt']],
  [['[!a-c].txt'], ['B.txt']],
  [['{a,B,none}.txt'], ['B.txt', 'a.txt']],
  [['train/**/{0..2}.rec'], RECORDS.slice(2)],
  [['*/*.rec'], RECORDS.slice(0, 3)],
  [['**/*.rec'], RECORDS],
  [[`${'**/'.repeat(16)}*.rec`], RECORDS],
  [['train/**'], RECORDS.slice(2)],
  [['.*'], ['.hidden.txt']],
  [['.cache/*'], ['.cache/z.rec']],
  [
    ['**/.git/*', '**/0.rec'],
    [...RECORDS.slice(0, 2), 'train/.git/1.rec', 'train/0.rec'],
  ],
  [
    ['img[1].md', '{a,b}.md'],
    ['img[1].md', '{a,b}.md'],
  ],
  [['set [old]/*'], ['set [old]/0.rec']],
  [['img\\[?\\].md'], ['img[1].md']],
  [['copy (?).txt'], ['copy (2).txt']],
  [['{a.txt,train}/0.rec'], ['train/0.rec']],
  [['!*'], ['!x.txt']],
  [['a.*', './a.txt', 'train/../a.*', '[a]*', '*.none'], ['a.txt']],
  [['train', 'a.txt/*', 'missing/*', '*.TXT', '*/'], []],
];

export const WIDE_TREE = [
  '.a',
  'a',
  'ab',
  'x/😀/1',
  'é',
  'Ａ',
  '𝒳',
  '😀',
  '😀a',
  '😀😀',
  '😎',
  '🤖',
  '[😀]',
];

/** A character is a code point, also where it takes two UTF-16 units. */
export const WIDE_CASES: [patterns: string[], files: string[]][] = [
  [['?'], ['a', 'é', 'Ａ', '𝒳', '😀', '😎', '🤖']],
  [['??'], ['ab', '😀a', '😀😀']],
  [
    ['??', '.none'],
    ['ab', '😀a', '😀😀'],
  ],
  [['????'], []],
  [['*?a'], ['😀a']],
  [['[!a-c]'], ['é', 'Ａ', '𝒳', '😀', '😎', '🤖']],
  [['[!a-c][!a-c]'], ['😀😀']],
  [['[![:alpha:]]'], ['é', 'Ａ', '𝒳', '😀', '😎', '🤖']],
  [['[!😀é]'], ['a', 'Ａ', '𝒳', '😎', '🤖']],
  [['[!😀-😎]'], ['a', 'é', 'Ａ', '𝒳', '🤖']],
  [['[a😎]'], ['a', '😎']],
  [['[😀-🤖]'], ['😀', '😎', '🤖']],
  [['[é-😀]'], ['é', 'Ａ', '𝒳', '😀']],
  [['[😀]*'], ['[😀]', '😀', '😀a', '😀😀']],
  [['{a,😀}?'], ['ab', '😀a', '😀😀']],
  [['?/?/?'], ['x/😀/1']],
  [['**/[!a]/*'], ['x/😀/1']],
];
