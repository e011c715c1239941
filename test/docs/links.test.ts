import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { ROOT } from '../loaders/project.ts';
import { readPages } from './pages.ts';

const CODE_BLOCK = /^```[^]*?^```/gm;
const LOCAL_LINK = /\]\((?!\w+:)(?<file>[^)#\s]*)(?:#(?<anchor>[^)\s]+))?\)/g;

/** As GitHub makes them from headings. */
function anchorsOf(path: string): string[] {
  const prose = readFileSync(path, 'utf8').replaceAll(CODE_BLOCK, '');
  return [...prose.matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

for (const { path, text } of readPages()) {
  test(`the links of ${path} lead to files and headings`, (t) => {
    const broken = [...text.replaceAll(CODE_BLOCK, '').matchAll(LOCAL_LINK)].filter((link) => {
      const { file, anchor } = link.groups!;
      const target = file === '' ? join(ROOT, path) : join(ROOT, dirname(path), file);
      return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    });
    t.deepEqual(
      broken.map(([link]) => link),
      [],
    );
  });
}
