import { scalarSpec } from '../../tensor/spec.ts';
import { mapFields } from '../../tensor/structure.ts';
import type { Format } from '../reading/format.ts';
import { scan } from '../reading/scan.ts';
import { Block } from './block.ts';
import { readLayout, type Layout } from './layout.ts';
import { locateRow } from './locate.ts';
import { checkCsvOptions, CSV_OPTIONS, typedColumn, type CsvOptions } from './options.ts';
import { skipRow, type CsvPlace } from './oversized.ts';
import { parseBlock } from './parse.ts';

export const csvFormat: Format<CsvOptions, Layout, CsvPlace> = {
  op: 'readCsv',
  known: CSV_OPTIONS,
  check: checkCsvOptions,
  spec: ({ columns }) =>
    columns && mapFields(columns, (column) => scalarSpec(typedColumn(column).dtype)),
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
