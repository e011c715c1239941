type Range = readonly [first: number, last: number];

const TOKEN = /\\.|\[[!^]?\]?(?:\[:\w+:\]|\\[^/]|[^\]/])*\]|[?()|+"'`]|(?<=^|[{,}])!/g;
const MEMBER = /(\[:\w+:\])|(\\?.)(?:-(\\?.))?/gsu;
const SURROGATES = '\uD800-\uDFFF';
const ASTRAL: Range = [0x1_00_00, 0x10_ff_ff];

/** The segments of a pattern as globby has to be given them. */
export function toGlob(segments: readonly string[]): string {
  // A run of ** means the same as one, and would make the matcher backtrack.
  const kept = segments.filter(
    (segment, index) => segment !== '**' || segments[index - 1] !== '**',
  );
  return kept.join('/').replaceAll(TOKEN, translate);
}

function translate(token: string, offset: number, glob: string): string {
  if (token === '?') {
    const startsName = /(?:^|\/)(?:\{(?:[^{}]*,)?)?$/.test(glob.slice(0, offset));
    return anyOf([`[^${SURROGATES}${startsName ? '.' : ''}]`, ...pairsIn(ASTRAL)]);
  }
  if (token.startsWith('[')) return translateSet(token);
  return token.length > 1 ? token : protect(token);
}

/** globby takes some punctuation for regular expression or shell syntax, but names are full of it. */
function protect(token: string): string {
  // In a folder's name, globby takes the backslash off only these.
  return '()|!'.includes(token) ? `\\${token}` : `[${token}]`;
}

const anyOf = (choices: readonly string[]): string => `(${choices.join('|')})`;

/** globby's sets match one UTF-16 unit, so the characters that take two are spelled out as pairs. */
function translateSet(token: string): string {
  const [, negation, members] = /^\[([!^]?)(.*)\]$/s.exec(token)!;
  const { narrow, wide } = splitMembers(members);
  if (members === '' || (negation === '' && wide.length === 0)) return token;
  if (negation !== '') {
    return anyOf([`[^${SURROGATES}${narrow}]`, ...complementOf(wide).flatMap(pairsIn)]);
  }
  // As for any other set, a name may also have the brackets themselves.
  const literal = /^[^-*+?.^${}(|)[\]\\]+$/.test(members) ? [`\\[${members}\\]`] : [];
  return anyOf([...literal, ...(narrow === '' ? [] : [`[${narrow}]`]), ...wide.flatMap(pairsIn)]);
}

function splitMembers(members: string): { narrow: string; wide: Range[] } {
  const codeOf = (member: string): number => member.replace(/^\\(?=.)/s, '').codePointAt(0)!;
  const wide: Range[] = [];
  const narrow = members.replaceAll(
    MEMBER,
    (whole, named: string | undefined, first: string, last: string = first) => {
      if (named !== undefined || codeOf(last) < ASTRAL[0]) return whole.replace(/^\]/, '\\]');
      wide.push([Math.max(codeOf(first), ASTRAL[0]), codeOf(last)]);
      if (codeOf(first) >= ASTRAL[0]) return '';
      return codeOf(first) < 0xd8_00 ? `${first}-\uD7FF\uE000-\uFFFF` : `${first}-\uFFFF`;
    },
  );
  return { narrow: narrow.replace(/^[!^]/, '\\$&'), wide };
}

function complementOf(ranges: readonly Range[]): Range[] {
  const gaps: Range[] = [];
  let next = ASTRAL[0];
  for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
    gaps.push([next, first - 1]);
    next = Math.max(next, last + 1);
  }
  return [...gaps, [next, ASTRAL[1]]];
}

/** Patterns of two units that between them match a range. */
function pairsIn([first, last]: Range): string[] {
  if (first > last) return [];
  const [from, to] = [String.fromCodePoint(first), String.fromCodePoint(last)];
  if (from[0] === to[0] || (from[1] === '\uDC00' && to[1] === '\uDFFF')) {
    return [`[${from[0]}-${to[0]}][${from[1]}-${to[1]}]`];
  }
  // The characters that share their first unit come in rows of 1,024.
  const cut = from[1] === '\uDC00' ? last - (last % 1024) : first + 1024 - (first % 1024);
  return [...pairsIn([first, cut - 1]), ...pairsIn([cut, last])];
}
