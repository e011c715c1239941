import { inspect, types } from 'node:util';
import { asLeaf } from '../../tensor/leaf.ts';
import { formatShape, type Flattened } from '../../tensor/nested.ts';
import { formatSpec, isTensorSpec, partOf, type ElementSpec } from '../../tensor/spec.ts';
import { extendPath, isRecord, type FieldPath } from '../../tensor/structure.ts';
import { isTensor } from '../../tensor/tensor.ts';
import { styled, table, type Text } from '../output/text.ts';
import { countOf, formatCount } from '../output/units.ts';

const MOST_FIELDS = 200;
const MOST_ITEMS = 8;
const MOST_DEPTH = 6;
const MOST_BYTES = 16;
/** Values are added to a line until it is this long. */
const PREVIEW_LENGTH = 60;
const ON_ONE_LINE = {
  depth: 2,
  maxArrayLength: MOST_ITEMS,
  maxStringLength: 100,
  breakLength: Infinity,
  compact: true,
};

type Row = [path: FieldPath, type: Text, preview: string];

/** A line for each field of an element: its dtype, its shape and its first values. */
export function describeElement(element: unknown, index: number, spec: ElementSpec): Text[] {
  const rows: Row[] = [];
  for (const row of rowsOf(element, spec, '', 0)) {
    if (rows.push(rows.length < MOST_FIELDS ? row : ['…', '', '']) > MOST_FIELDS) break;
  }
  const title = styled('bold', `element ${index}`);
  const [[path, type, preview]] = rows;
  if (rows.length === 1 && path === '') return [[title, '  ', type, '  ', preview]];
  return [title, ...table(rows, 'lll').map((line) => ['  ', line])];
}

function* rowsOf(
  value: unknown,
  spec: ElementSpec,
  path: FieldPath,
  depth: number,
): Generator<Row> {
  const leaf = asLeaf(value);
  if (typeof leaf === 'object' && leaf.dtype !== undefined) {
    // A plain number may be declared as any numeric dtype.
    const isDeclared = isTensorSpec(spec) && !isTensor(value) && !types.isTypedArray(value);
    const dtype = isDeclared ? spec.dtype : leaf.dtype;
    return yield [path, styled('cyan', formatSpec({ dtype, shape: leaf.shape })), preview(leaf)];
  }
  const parts = depth < MOST_DEPTH ? partsOf(value) : [];
  if (parts.length === 0) yield [path, styled('cyan', kindOf(value)), inspect(value, ON_ONE_LINE)];
  for (const [key, part] of parts) {
    yield* rowsOf(part, partOf(spec, key), extendPath(path, key), depth + 1);
  }
}

function partsOf(value: unknown): [string | number, unknown][] {
  if (isRecord(value)) return Object.entries(value);
  return Array.isArray(value) && value.length <= MOST_ITEMS ? [...value.entries()] : [];
}

function kindOf(value: unknown): string {
  if (Array.isArray(value)) return `list${formatShape([value.length])}`;
  return Object.prototype.toString.call(value).slice('[object '.length, -1).toLowerCase();
}

function preview({ dtype, shape, values }: Flattened): string {
  const spell = (value: unknown): string => {
    if (types.isUint8Array(value)) return previewBytes(value);
    if (dtype === 'bool') return String(Boolean(value));
    if (dtype === 'float32') return String(Number((value as number).toPrecision(7)));
    return typeof value === 'bigint' ? String(value) : inspect(value, ON_ONE_LINE);
  };
  if (shape.length === 0) return spell(values[0]);
  const shown: string[] = [];
  while (shown.length < values.length && shown.join(', ').length < PREVIEW_LENGTH) {
    shown.push(spell(values[shown.length]));
  }
  const rest = values.length - shown.length;
  return `[${[...shown, ...(rest > 0 ? [`… ${formatCount(rest)} more`] : [])].join(', ')}]`;
}

function previewBytes(bytes: Uint8Array): string {
  const start = Buffer.from(bytes.subarray(0, MOST_BYTES)).toString('hex');
  const digits = start === '' ? '' : `: ${start}${bytes.length > MOST_BYTES ? '…' : ''}`;
  return `<${countOf(bytes.length, 'byte')}${digits}>`;
}
