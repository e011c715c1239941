import { tracked } from '../../imports.ts';
import type { FileOptions } from '../file-options.ts';
import type { Format, Place } from './format.ts';

/** The part of a format that looks at files. */
export type Parser<Options extends FileOptions, Layout, At extends Place = Place> = Required<
  Pick<Format<Options, Layout, At>, 'open' | 'read' | 'locate'>
>;

/**
 * A parser that is imported when a file is first read. Every pool thread imports the package, and V8
 * spares a thread most full collections only while its heap is under 8 MB.
 */
export function deferred<Options extends FileOptions, Layout, At extends Place>(
  load: () => Promise<{ readonly parser: Parser<Options, Layout, At> }>,
): Parser<Options, Layout, At> {
  let loading: ReturnType<typeof load> | undefined;
  const loaded = async () => (await (loading ??= tracked(load()))).parser;
  return {
    open: async (contents, options) => (await loaded()).open(contents, options),
    read: async (file, from, stop) => (await loaded()).read(file, from, stop),
    locate: async (file, offset, stop) => (await loaded()).locate(file, offset, stop),
  };
}
