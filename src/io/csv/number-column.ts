import { show } from '../../errors.ts';
import type { PackedDType } from '../../tensor/dtypes.ts';
import { scalarColumn, type Column } from '../../tensor/table/column.ts';
import { invalidText } from './block.ts';
import type { Cells } from './cells.ts';
import {
  isAmbiguous,
  isNumber,
  parseBoolean,
  parseInteger,
  parseReal,
  type Notation,
} from './numbers.ts';

export interface NumberPlan {
  readonly label: string;
  readonly dtype: PackedDType;
  readonly fallback: number | bigint | boolean | undefined;
  readonly notation: Notation;
}

const RANGES = {
  bool: [0n, 1n],
  int8: [-128n, 127n],
  int16: [-32768n, 32767n],
  int32: [-(2n ** 31n), 2n ** 31n - 1n],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
  uint8: [0n, 255n],
  uint16: [0n, 65535n],
  uint32: [0n, 2n ** 32n - 1n],
  uint64: [0n, 2n ** 64n - 1n],
} as const;

/** The column whose cells start at `first`. What the scan could not read is read from its text. */
export function numberColumn(cells: Cells, first: number, plan: NumberPlan): Column {
  const { dtype } = plan;
  const { decimal } = plan.notation;
  const { numbers, unread } = cells.scratch.readNumbers(first, cells.rows, {
    point: (decimal ?? '.').charCodeAt(0),
    // Three digits after the mark may be thousands, unless the file is known to use that mark.
    doubtfulScale: decimal === undefined ? 3 : -1,
  });
  const data = cells.allocate(dtype, cells.rows);
  const integers = dtype === 'int32' ? cells.scratch.toIntegers(cells.rows) : undefined;
  if (integers !== undefined) {
    (data as Int32Array).set(integers);
    return scalarColumn(dtype, data);
  }
  if (dtype !== 'float32' && dtype !== 'float64') {
    const [min, max] = RANGES[dtype];
    failMisfits(cells, numbers, Number(min), Number(max), plan);
  }
  if (data instanceof BigInt64Array || data instanceof BigUint64Array) {
    for (let row = 0; row < numbers.length; row++) {
      const value = numbers[row];
      data[row] = BigInt(Number.isNaN(value) ? readCell(cells, first, row, plan) : value);
    }
  } else {
    for (let row = 0; unread > 0 && row < numbers.length; row++) {
      if (Number.isNaN(numbers[row])) numbers[row] = Number(readCell(cells, first, row, plan));
    }
    data.set(dtype === 'float32' ? cells.scratch.toFloats(cells.rows) : numbers);
  }
  return scalarColumn(dtype, data);
}

function failMisfits(
  cells: Cells,
  numbers: Float64Array,
  min: number,
  max: number,
  plan: NumberPlan,
): void {
  for (let row = 0; row < numbers.length; row++) {
    const value = numbers[row];
    if (value < min || value > max || Math.floor(value) < value) {
      cells.fail(row, `${plan.label} holds ${value}, which does not fit the dtype ${plan.dtype}.`);
      numbers[row] = 0;
    }
  }
}

/** Gives 0 after failing the row. */
function readCell(cells: Cells, first: number, row: number, plan: NumberPlan) {
  const text = cells.text(first + row)?.trim();
  if (text === undefined) {
    cells.fail(row, invalidText(plan.label, cells.block.encoding));
    return 0;
  }
  const value = text === '' ? plan.fallback : parse(text, plan);
  if (value === undefined) cells.fail(row, `${plan.label} ${complaint(text, plan)}`);
  return value ?? 0;
}

function parse(text: string, { dtype, notation }: NumberPlan): number | bigint | undefined {
  if (dtype === 'bool') return parseBoolean(text);
  if (dtype === 'float64') return parseReal(text, notation);
  if (dtype === 'float32') {
    const value = parseReal(text, notation);
    const overflows = Number.isFinite(value) && !Number.isFinite(Math.fround(value!));
    return overflows ? undefined : value;
  }
  const value = parseInteger(text, notation);
  const [min, max] = RANGES[dtype];
  return value !== undefined && value >= min && value <= max ? value : undefined;
}

function complaint(text: string, { dtype, notation }: NumberPlan): string {
  if (text === '') return `is empty. Give it a default, as in { dtype: '${dtype}', default: ... }.`;
  const found = `holds ${show(text)}`;
  if (dtype === 'bool') return `${found}, which is not true, false, yes, no, 1 or 0.`;
  if (isAmbiguous(text, notation)) {
    return (
      `${found}, whose '${text.at(-4)}' may be a decimal mark or may group thousands. ` +
      "Set the decimal option to '.' or ','."
    );
  }
  if (!isNumber(text)) return `${found}, which is not a number of dtype ${dtype}.`;
  const setting = notation.isStated ? ` with decimal: '${notation.decimal}'` : '';
  return `${found}, which does not fit the dtype ${dtype}${setting}.`;
}
