import { printable } from '../../output/text.ts';

/** HTML that this code wrote. Anything else that goes into a template is text. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

function spell(content: Content): string {
  if (content === false || content === undefined) return '';
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(spell).join('');
  return printable(String(content)).replace(/[&<>"']/g, (found) => `&#${found.charCodeAt(0)};`);
}

export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  const tight = parts.map((part) => part.replaceAll(/\n\s+/g, '\n'));
  return new Markup(String.raw({ raw: tight }, ...contents.map(spell)));
}

/** A fraction as a length in CSS. */
export const percent = (fraction: number): string => `${(100 * fraction).toFixed(2)}%`;
