import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../loaders/project.ts';

export interface Example {
  readonly file: string;
  readonly source: string;
  /** What the page shows it printing. */
  readonly output: string | undefined;
}

export interface Page {
  readonly path: string;
  readonly text: string;
}

/** A block marked `ts fragment` is no program, and is left out. A `text` block straight after is output. */
const BLOCK = /^```(?:ts|typescript)\n(?<code>[^]*?)^```\n(?:\n```text\n(?<output>[^]*?)^```$)?/gm;
/** A line such as `// kernels.ts` begins a file, which the page's other examples can import. */
const FILE_NAME = /^\/\/ ([\w-]+\.ts)$/m;
const BEFORE_FILE_NAME = new RegExp('^(?=// [\\w-]+\\.ts$)', 'm');

export function readPages(): Page[] {
  const guides = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' });
  return ['README.md', ...guides.map((name) => join('docs', name))]
    .filter((path) => path.endsWith('.md') && existsSync(join(ROOT, path)))
    .map((path) => ({
      path,
      text: readFileSync(join(ROOT, path), 'utf8').replaceAll('\r\n', '\n'),
    }));
}

export function examplesOf({ text }: Page): Example[] {
  return [...text.matchAll(BLOCK)].flatMap(({ groups, index }) => {
    const line = text.slice(0, index).split('\n').length;
    return groups!.code.split(BEFORE_FILE_NAME).map((source, place, sources) => ({
      file: FILE_NAME.exec(source)?.[1] ?? `line-${line}.ts`,
      source,
      output: place === sources.length - 1 ? groups!.output : undefined,
    }));
  });
}
