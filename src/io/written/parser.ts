import { basename } from 'node:path';
import { MillraceError } from '../../errors.ts';
import type { FileOptions } from '../file-options.ts';
import type { Parser } from '../reading/deferred.ts';
import type { OpenFile } from '../reading/format.ts';
import { MAX_PIECE_BYTES } from '../writing/shard-encoder.ts';
import { FORMAT_NAMES, FORMATS, type WriteFormat } from './formats.ts';

export interface Layout {
  readonly format: WriteFormat;
  readonly options: FileOptions;
  readonly layout: unknown;
}

function formatOf(path: string): WriteFormat {
  const extension = `.${basename(path).split('.')[1]}`;
  const format = FORMAT_NAMES.find((name) => FORMATS[name].writing.extension === extension);
  if (format !== undefined) return format;
  throw new MillraceError('ERR_UNSUPPORTED', 'this millrace does not know its format. Upgrade it.');
}

function unwrap(file: OpenFile<FileOptions, Layout>): OpenFile<FileOptions, unknown> {
  return { ...file, options: file.layout.options, layout: file.layout.layout };
}

/** Reads a shard in the format that its name shows. */
export const parser: Parser<FileOptions, Layout> = {
  async open(contents, { maxRecordBytes = MAX_PIECE_BYTES }) {
    const format = formatOf(contents.path);
    const { reading } = FORMATS[format];
    const options = reading.check({ maxRecordBytes });
    const preface = await reading.open(contents, options);
    return { ...preface, layout: { format, options, layout: preface.layout } };
  },
  read: (file, from, stop) => FORMATS[file.layout.format].reading.read(unwrap(file), from, stop),
  locate: async (file, offset, stop) =>
    FORMATS[file.layout.format].reading.locate?.(unwrap(file), offset, stop),
};
