import { createRequire } from 'node:module';
import { types } from 'node:util';
import type * as Protobuf from 'protobufjs';
import type * as TextFormat from 'protobufjs/ext/textformat.js';
import { invalidArgument, messageOf, MillraceError, show } from '../../errors.ts';
import { asBuffer } from '../../tensor/dtypes.ts';
import { SCHEMA, type GraphDef } from './schema.ts';

type Wrapper = { readonly graph: GraphDef | null };

/** The text parser spends eight bytes on each byte of a string. */
const MAX_TEXT_LENGTH = 64 * 1024 * 1024;
const LONGEST_REASON = 200;

const require = createRequire(import.meta.url);
let root: Protobuf.Root | undefined;

/** The library takes about 40 ms to load, which users of the other exports should not pay. */
export const protobuf = (): typeof Protobuf => require('protobufjs') as typeof Protobuf;

function messageType(name: string): Protobuf.Type {
  root ??= protobuf().parse(SCHEMA, { keepCase: true }).root;
  return root.lookupType(name);
}

/** Reads a GraphDef, or the one in a DatasetDef, from the binary or the text form. */
export function decodeGraph(source: unknown): GraphDef {
  if (typeof source === 'string') return parseText(source.length, () => source);
  if (!types.isUint8Array(source) && !types.isAnyArrayBuffer(source)) {
    throw invalidArgument(
      `fromGraphDef takes the bytes or the text of a graph, but got ${show(source)}.`,
    );
  }
  const bytes = types.isUint8Array(source) ? asBuffer(source) : Buffer.from(source);
  // The tag of every node's op is a control character, so no binary graph passes for text.
  if (bytes.some((byte) => byte < 9 || (byte > 13 && byte < 32))) return decodeBinary(bytes);
  return parseText(bytes.length, () => new TextDecoder('utf-8', { fatal: true }).decode(bytes));
}

function parseText(length: number, read: () => string): GraphDef {
  if (length > MAX_TEXT_LENGTH) {
    throw new MillraceError(
      'ERR_LIMIT',
      `The graph's text is over ${MAX_TEXT_LENGTH} characters long. Pass its binary form.`,
    );
  }
  const { fromText } = require('protobufjs/ext/textformat.js') as typeof TextFormat;
  try {
    const text = read().replace(/^\uFEFF/, '');
    const type = messageType('TextDef');
    // The parser's inner messages are plain objects, which lack the fields that were left out.
    const fields = Object.fromEntries(Object.entries(fromText(type, text)));
    const message = type.fromObject(fields) as unknown as GraphDef & Wrapper;
    return message.graph ?? message;
  } catch (cause) {
    throw unreadable('text', cause, " Pass a file's contents, not its path, and .pb as bytes.");
  }
}

/** Both messages begin with the same tag, so only the outcome tells them apart. */
function decodeBinary(bytes: Buffer): GraphDef {
  const decode = (name: string): unknown => messageType(name).decode(bytes);
  const hasResult = (graph: GraphDef | null): graph is GraphDef =>
    graph?.node.some(({ op }) => op === '_Retval') === true;
  let bare: GraphDef | undefined;
  let failure: unknown;
  try {
    bare = decode('GraphDef') as GraphDef;
    if (hasResult(bare)) return bare;
  } catch (cause) {
    failure = cause;
  }
  try {
    const { graph } = decode('DatasetDef') as Wrapper;
    if (hasResult(graph)) return graph;
  } catch {
    // The first reading says what is wrong.
  }
  if (bare === undefined) throw unreadable('binary', failure);
  return bare;
}

function unreadable(form: string, cause: unknown, advice = ''): MillraceError {
  const whole = messageOf(cause);
  const half = LONGEST_REASON / 2;
  const reason =
    whole.length > LONGEST_REASON ? `${whole.slice(0, half)}...${whole.slice(-half)}` : whole;
  return new MillraceError(
    'ERR_DATA_LOSS',
    `The graph is cut short or damaged, or is not a GraphDef or DatasetDef in ${form} form: ` +
      `${reason}.${advice}`,
    { cause },
  );
}
