import { invalidArgument, show } from '../errors.ts';
import type { Chunk } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Cursor, type CursorContext, type Node } from '../graph/operator.ts';
import { integer, oneOf, type NodeOptions } from '../graph/params.ts';
import { checkPadding, type PadValue } from '../tensor/collation.ts';
import { storeValues } from '../tensor/convert.ts';
import { checkDType, type DType } from '../tensor/dtypes.ts';
import { asLeaf } from '../tensor/leaf.ts';
import { flattenTypedArray } from '../tensor/nested.ts';
import { fillWithPadding } from '../tensor/pad.ts';
import { isTensorSpec, type ElementSpec } from '../tensor/spec.ts';
import { allocateData, Tensor } from '../tensor/tensor.ts';
import { endlessOrUnknown } from './support/cardinality.ts';
import { gather } from './support/gather.ts';

export interface PackOptions<D extends DType = DType> extends NodeOptions {
  /** The length of every row. */
  readonly length: number;
  /** Fills the end of a row. Defaults to 0 or ''. */
  readonly padValue?: PadValue;
  /** 'split' cuts documents to fill every row. 'firstFit' keeps them whole. */
  readonly strategy?: 'split' | 'firstFit';
  /** How many rows 'firstFit' tries a document in. Defaults to 16. */
  readonly openRows?: number;
  /** The dtype of `values`. Defaults to the spec's, or else the first document's. */
  readonly dtype?: D;
}

/** A row of packed documents. */
export interface PackedRow<D extends DType = DType> {
  values: Tensor<D>;
  /** Numbers the row's documents from 1, and is 0 for padding. */
  segmentIds: Tensor<'int32'>;
  /** Counts from 0 within each segment. */
  positions: Tensor<'int32'>;
}

type Params = Required<Pick<PackOptions, 'length' | 'strategy' | 'openRows'>> &
  Pick<PackOptions, 'padValue' | 'dtype'>;

/** Rows never change, so that a mark can hold them: a segment links to the row as it was before. */
interface Row {
  readonly segment: Tensor;
  readonly before: Row | undefined;
  readonly used: number;
}

interface State {
  readonly dtype: DType | undefined;
  readonly rows: readonly (readonly Tensor[])[];
}

const subject = (): string => 'the document';

function extend(row: Row | undefined, segment: Tensor): Row {
  return { segment, before: row, used: (row?.used ?? 0) + segment.data.length };
}

function segmentsOf(last: Row): Tensor[] {
  const segments: Tensor[] = [];
  for (let row: Row | undefined = last; row; row = row.before) segments.push(row.segment);
  return segments.toReversed();
}

function toPackedRow(row: Row, { length, padValue }: Params): PackedRow {
  const { dtype } = row.segment;
  const values = allocateData(dtype, length);
  const segmentIds = new Int32Array(length);
  const positions = new Int32Array(length);
  if (row.used < length) fillWithPadding(dtype, values, padValue, subject);
  let offset = 0;
  segmentsOf(row).forEach(({ data }, segment) => {
    storeValues(dtype, values, offset, data, subject);
    segmentIds.fill(segment + 1, offset, offset + data.length);
    for (let position = 0; position < data.length; position++) positions[offset++] = position;
  });
  return {
    values: new Tensor(dtype, values),
    segmentIds: new Tensor('int32', segmentIds),
    positions: new Tensor('int32', positions),
  };
}

function packCursor(context: CursorContext, params: Params, state?: State): Cursor<State> {
  const { length, strategy, openRows, padValue } = params;
  let dtype = state?.dtype ?? params.dtype;
  const rows =
    state?.rows.map((segments) => segments.reduce<Row | undefined>(extend, undefined)!) ?? [];

  function toDocument(element: unknown): Tensor | undefined {
    const leaf = flattenTypedArray(element) ?? asLeaf(element);
    if (typeof leaf === 'string' || leaf.shape.length !== 1) {
      throw invalidArgument(`A document is a vector, but got ${show(element)}.`);
    }
    if (leaf.values.length === 0) return undefined;
    if (strategy === 'firstFit' && leaf.values.length > length) {
      throw invalidArgument(
        `A document of ${leaf.values.length} entries cannot stay whole in a row of ${length}. ` +
          "Cut it in an earlier flatMap(), or use the strategy 'split'.",
      );
    }
    const chosen = dtype ?? leaf.dtype ?? 'float64';
    const data = allocateData(chosen, leaf.values.length);
    storeValues(chosen, data, 0, leaf.values, subject);
    if (padValue !== undefined) fillWithPadding(chosen, data.slice(0, 1), padValue, subject);
    dtype = chosen;
    return new Tensor(chosen, data);
  }

  /** Puts a segment in the first row with room. A row leaves when it is full, or the oldest of too many. */
  function place(segment: Tensor, out: Chunk): void {
    const fitting = rows.findIndex((row) => row.used + segment.data.length <= length);
    const index = fitting === -1 ? rows.length : fitting;
    rows[index] = extend(rows[index], segment);
    if (rows[index].used === length) out.push(toPackedRow(rows.splice(index, 1)[0], params));
    else if (rows.length > openRows) out.push(toPackedRow(rows.shift()!, params));
  }

  function split(document: Tensor, out: Chunk): void {
    for (let start = 0; start < document.data.length;) {
      const end = start + length - (rows[0]?.used ?? 0);
      place(new Tensor(document.dtype, document.data.slice(start, end)), out);
      start = end;
    }
  }

  return {
    ...gather(context.openInput(), {
      add(element, out, position) {
        try {
          const document = toDocument(element);
          if (document !== undefined) (strategy === 'split' ? split : place)(document, out);
        } catch (error) {
          out.push(context.fail(error, position));
        }
      },
      finish(out) {
        if (rows.length > 0) out.push(toPackedRow(rows.shift()!, params));
      },
    }),
    state() {
      const now = { dtype, rows: [...rows] };
      return () => ({ dtype: now.dtype, rows: now.rows.map(segmentsOf) });
    },
  };
}

const operator = defineOperator<Params, State>({
  op: 'pack',
  traits: { isSeparable: true },
  spec: ({ dtype, length }) => ({
    values: dtype && { dtype, shape: [length] },
    segmentIds: { dtype: 'int32', shape: [length] },
    positions: { dtype: 'int32', shape: [length] },
  }),
  cardinality: endlessOrUnknown,
  open: packCursor,
});

/** A byte string is a scalar in a spec, but a vector of its bytes as a document. */
function entryDType(spec: ElementSpec): DType | undefined {
  if (!isTensorSpec(spec)) return undefined;
  return spec.dtype === 'bytes' && spec.shape.length === 0 ? 'uint8' : spec.dtype;
}

/** Joins vectors of any length into rows of one length. */
export function pack(input: Node, options: PackOptions): Node {
  return createNode(operator, {
    inputs: [input],
    options,
    known: ['length', 'padValue', 'strategy', 'openRows', 'dtype'],
    params() {
      const dtype =
        options.dtype === undefined ? entryDType(input.spec) : checkDType(options.dtype);
      const padValue = checkPadding(options).padValue as PadValue | undefined;
      if (dtype !== undefined) fillWithPadding(dtype, allocateData(dtype, 1), padValue, subject);
      return {
        length: integer('length', options.length, 1),
        strategy: oneOf('strategy', options.strategy ?? 'split', ['split', 'firstFit']),
        openRows: integer('openRows', options.openRows ?? 16, 1),
        padValue,
        dtype,
      };
    },
  });
}
