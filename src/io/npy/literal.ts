import { MillraceError, show } from '../../errors.ts';

/** A tuple or a list is an array. */
export type Literal = string | number | boolean | null | Literal[] | Map<Literal, Literal>;

const MAX_DEPTH = 64;
const CLOSERS = new Map([
  ['(', ')'],
  ['[', ']'],
  ['{', '}'],
]);
const CONSTANTS = new Map([
  ['True', true],
  ['False', false],
  ['None', null],
]);
const ESCAPED = new Map([
  ['n', '\n'],
  ['r', '\r'],
  ['t', '\t'],
]);

/** A string, a word or number, or any one other character. Python 2 wrote `u'name'` and `3L`. */
const TOKEN = /\s*(u?'(?:[^'\\]|\\.)*'|u?"(?:[^"\\]|\\.)*"|\w+|\S|$)/y;
const ESCAPE = /\\(?:x([\da-f]{2})|u([\da-f]{4})|U(00(?:0[\da-f]|10)[\da-f]{4})|(.))/g;

/** Parses as much of Python as NumPy writes in a header. */
export function parseLiteral(text: string): Literal {
  let at = 0;
  let token = '';
  const advance = (): string => {
    const passed = token;
    TOKEN.lastIndex = at;
    token = TOKEN.exec(text)![1];
    at = TOKEN.lastIndex;
    return passed;
  };
  const pass = (expected: string): void => {
    if (token !== expected) throw unexpected(token);
    advance();
  };
  const parse = (depth: number): Literal => {
    if (depth > MAX_DEPTH) {
      throw new MillraceError('ERR_LIMIT', `its header is nested more than ${MAX_DEPTH} deep.`);
    }
    const first = advance();
    const closer = CLOSERS.get(first);
    if (closer === undefined) return parseAtom(first);
    const items: Literal[] = [];
    const entries = new Map<Literal, Literal>();
    while (token !== closer) {
      const item = parse(depth + 1);
      if (first === '{') {
        pass(':');
        entries.set(item, parse(depth + 1));
      } else items.push(item);
      if (token !== closer) pass(',');
    }
    advance();
    return first === '{' ? entries : items;
  };
  advance();
  const literal = parse(0);
  pass('');
  return literal;
}

function parseAtom(token: string): Literal {
  if (CONSTANTS.has(token)) return CONSTANTS.get(token)!;
  if (/^\d+L?$/.test(token)) return Number.parseInt(token, 10);
  const quoted = /^u?['"](.*)['"]$/s.exec(token);
  if (quoted === null) throw unexpected(token);
  return quoted[1].replaceAll(ESCAPE, (_, x?: string, u?: string, U?: string, other?: string) =>
    other === undefined
      ? String.fromCodePoint(Number.parseInt((x ?? u ?? U)!, 16))
      : (ESCAPED.get(other) ?? other),
  );
}

function unexpected(token: string): MillraceError {
  return damagedHeader(token === '' ? 'it ends too soon' : `${show(token)} is out of place`);
}

export function damagedHeader(problem: string): MillraceError {
  return new MillraceError('ERR_DATA_LOSS', `its .npy header is damaged: ${problem}.`);
}
