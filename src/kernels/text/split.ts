import { invalidArgument, show } from '../../errors.ts';
import type { Context } from '../../graph/context.ts';
import { withShortcuts } from '../../graph/shortcuts.ts';
import { raggedColumn, type Column } from '../../tensor/table/column.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { copyWords } from '../blocks.ts';
import { kernel } from '../kernel.ts';
import { loadNumbering, type Settings } from './numbering.ts';
import { Tokenizer } from './tokens.ts';

type Call = Context<Settings, ReturnType<typeof loadNumbering>>;

/** Lines up to this size share one tokenizer, which costs more to make than to run. */
const SHORT_LINE_BYTES = 64 * 1024;

let forShortLines: Tokenizer | undefined;
const encoder = new TextEncoder();

export const split = kernel(import.meta.url, withShortcuts(idsOfLine, { ofEach: idsOfLines }), {
  setup: loadNumbering,
});

function idsOfLine(line: string | Uint8Array, { state, args }: Call): Tensor<'int32'> {
  const isText = typeof line === 'string';
  if (!isText && !(line instanceof Uint8Array)) {
    throw invalidArgument(`tokenize takes a string or bytes, but got ${show(line)}.`);
  }
  const tokenizer =
    3 * line.length <= SHORT_LINE_BYTES
      ? (forShortLines ??= new Tokenizer(SHORT_LINE_BYTES, 1))
      : tokenizerFor(Buffer.byteLength(line), 1);
  if (!isText) tokenizer.text.set(line);
  tokenizer.starts[0] = 0;
  tokenizer.ends[0] = isText ? encoder.encodeInto(line, tokenizer.text).written : line.length;
  return new Tensor('int32', copyWords('int32', tokenizer.ids, tokenizer.run(state(args))));
}

function idsOfLines(lines: Column, { state, args }: Call): Column | undefined {
  const areBytes = lines.kind === 'ragged' && (lines.form === 'bytes' || lines.form === 'utf8');
  if (!areBytes && lines.kind !== 'text') return undefined;
  const bytes = lines.kind === 'text' ? Buffer.from(lines.text) : (lines.data as Uint8Array);
  // A text's positions are those of its bytes only if it is ASCII.
  if (lines.kind === 'text' && bytes.length !== lines.text.length) return undefined;
  const tokenizer = tokenizerFor(bytes.length, lines.length);
  tokenizer.text.set(bytes);
  tokenizer.starts.set(lines.starts);
  tokenizer.ends.set(lines.ends);
  const count = tokenizer.run(state(args));
  return raggedColumn('tensor', 'int32', tokenizer.ids.subarray(0, count), tokenizer.cuts);
}

function tokenizerFor(bytes: number, lines: number): Tokenizer {
  forShortLines = undefined;
  return new Tokenizer(bytes, lines);
}
