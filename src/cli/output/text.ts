import { styleText } from 'node:util';
import stringWidth from 'string-width';

type Style = Parameters<typeof styleText>[0];

/** Part of a line. Styles are kept apart from the characters, so that no string is ever trusted. */
export type Text = string | { readonly style: Style; readonly text: string } | readonly Text[];

export const styled = (style: Style, text: string): Text => ({ style, text });

/** What could move the cursor, give a terminal orders, or turn the rest of a line around. */
const UNPRINTABLE = /[\p{Control}\p{Bidi_Control}\u2028\u2029]/gu;

/** Spells control characters as JSON and JavaScript do. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character < ' '
      ? JSON.stringify(character).slice(1, -1)
      : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function render(text: Text, hasColors = false): string {
  if (typeof text === 'string') return printable(text);
  if (!('style' in text)) return text.map((part) => render(part, hasColors)).join('');
  const plain = printable(text.text);
  return hasColors ? styleText(text.style, plain, { validateStream: false }) : plain;
}

const widthOf = (text: Text): number => stringWidth(render(text));

/** Lines up cells in columns. `alignment` has `l` or `r` for each. */
export function table(rows: readonly (readonly Text[])[], alignment: string): Text[] {
  const widths = Array.from(alignment, (_, column) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column])), 0),
  );
  return rows.map((row) =>
    row.slice(0, row.findLastIndex((cell) => widthOf(cell) > 0) + 1).map((cell, column, cells) => {
      const gap = column === 0 ? '' : '  ';
      const padding = ' '.repeat(widths[column] - widthOf(cell));
      if (alignment[column] === 'r') return [gap, padding, cell];
      return [gap, cell, column === cells.length - 1 ? '' : padding];
    }),
  );
}

/** Breaks prose at its spaces. */
export function wrap(prose: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of prose.split(' ')) {
    const fits = lines.length > 0 && widthOf([lines.at(-1)!, ' ', word]) <= width;
    lines.push(fits ? `${lines.pop()} ${word}` : word);
  }
  return lines;
}

export const shorten = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).toWellFormed()}…`;
