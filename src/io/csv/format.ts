import { scalarSpec } from '../../tensor/spec.ts';
import { mapFields } from '../../tensor/structure.ts';
import { deferred } from '../reading/deferred.ts';
import type { Format } from '../reading/format.ts';
import type { Layout } from './layout.ts';
import { checkCsvOptions, CSV_OPTIONS, typedColumn, type CsvOptions } from './options.ts';
import type { CsvPlace } from './oversized.ts';

export const csvFormat: Format<CsvOptions, Layout, CsvPlace> = {
  op: 'readCsv',
  known: CSV_OPTIONS,
  check: checkCsvOptions,
  spec: ({ columns }) =>
    columns && mapFields(columns, (column) => scalarSpec(typedColumn(column).dtype)),
  ...deferred(() => import('./parser.ts')),
};
