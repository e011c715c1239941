import type { Parser } from '../reading/deferred.ts';
import { scan } from '../reading/scan.ts';
import { Block } from './block.ts';
import { readLayout, type Layout } from './layout.ts';
import { locateRow } from './locate.ts';
import type { CsvOptions } from './options.ts';
import { skipRow, type CsvPlace } from './oversized.ts';
import { parseBlock } from './parse.ts';

export const parser: Parser<CsvOptions, Layout, CsvPlace> = {
  open: readLayout,
  read(file, from, stop) {
    if (from.isOversized) return skipRow(file, from);
    const { encoding = 'utf-8' } = file.options;
    return scan(file.contents, from, stop, (bytes, span, isEnd) =>
      parseBlock(file, new Block(bytes, encoding, isEnd), from, span),
    );
  },
  locate: locateRow,
};
