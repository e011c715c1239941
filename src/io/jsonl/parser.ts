import { messageOf, MillraceError } from '../../errors.ts';
import { columnOf } from '../../tensor/table/builder.ts';
import { sliceOfText, valueAt } from '../../tensor/table/column.ts';
import { lineRulesOf, linesParser, type LineOptions } from '../lines/format.ts';
import { parseLines, type LinePlace } from '../lines/parse.ts';
import type { Parser } from '../reading/deferred.ts';
import type { Problem, Records } from '../reading/format.ts';
import { scan } from '../reading/scan.ts';
import { parseJson } from './parse.ts';
import { parseAlike } from './template.ts';

export const parser: Parser<LineOptions, undefined, LinePlace> = {
  ...linesParser,
  read({ contents, options, isOutline }, from, stop) {
    const rules = lineRulesOf(options);
    const mayBeAlike = rules.encoding === 'utf-8' && !from.refused;
    return scan(contents, from, stop, (bytes, span, isEnd) => {
      const alike = mayBeAlike && parseAlike(bytes, span, from, rules.maxRecordBytes);
      if (alike) return alike;
      const lines = parseLines(bytes, span, isEnd, from, rules);
      return lines && parseEach(lines, isOutline ? () => 0 : parseJson);
    });
  },
};

/** Blank lines are passed over. */
function parseEach(
  given: Records<LinePlace>,
  parse: (text: string) => unknown,
): Records<LinePlace> {
  const { column, offsets, lines } = given;
  const unreadable = new Map(given.problems?.map((problem) => [problem.row, problem]));
  const values: unknown[] = [];
  const problems: Problem[] = [];
  const kept: number[] = [];
  for (let i = 0; i < column.length; i++) {
    const line = column.kind === 'text' ? sliceOfText(column, i) : (valueAt(column, i) as string);
    // This also drops the byte order marks that joining files leaves in the middle.
    const text = line?.trim();
    if (text === '') continue;
    const row = kept.push(i) - 1;
    try {
      if (text === undefined) problems.push({ ...unreadable.get(i)!, row });
      else values[row] = parse(text);
    } catch (error) {
      problems.push({ row, ...explain(error, text) });
    }
  }
  // A stand-in that is like the other values keeps their column compact.
  const standIn = values.find((value) => value !== undefined);
  for (const { row } of problems) values[row] = standIn;
  const pick = (all: Int32Array | undefined): Int32Array | undefined =>
    kept.length === column.length ? all : Int32Array.from(kept, (i) => all![i]);
  return {
    ...given,
    column: columnOf(values),
    problems,
    offsets: pick(offsets),
    lines: pick(lines),
  };
}

function explain(error: unknown, text: string): Omit<Problem, 'row'> {
  if (error instanceof MillraceError) return { code: error.code, message: error.message };
  return {
    code: 'ERR_DATA_LOSS',
    message: `it is not valid JSON (${messageOf(error)}).${hint(text)}`,
  };
}

function hint(text: string): string {
  if (text.includes('\0')) return " If the file is UTF-16, set the encoding option to 'utf-16le'.";
  const isFragment = text === '[' || text === '{' || text.endsWith(',');
  return isFragment ? ' JSON Lines has one whole value on each line, with no commas between.' : '';
}
