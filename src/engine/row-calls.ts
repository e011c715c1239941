import { describeSource, MillraceError } from '../errors.ts';
import { isFailure, isRejected } from '../graph/chunk.ts';
import { isRow, valueOf } from '../tensor/table/row.ts';
import type { Transform } from './chain.ts';

/** Lets functions be applied to a stream that has rows in it. */
export function onValues(transform: Transform, keepsRows: boolean): Transform {
  return (element, index) => {
    const result = transform(valueOf(element), index);
    return result instanceof Promise
      ? result.then((settled) => afterCall(element, settled, keepsRows))
      : afterCall(element, result, keepsRows);
  };
}

/** A failure learns where its row was read, and a row that passes a predicate may go on as it came. */
export function afterCall(element: unknown, result: unknown, keepsRows: boolean): unknown {
  if (!isFailure(result)) return keepsRows && !isRejected(result) ? element : result;
  const { error } = result;
  const source = isRow(element) ? element.table.sourceOf?.(element.index) : undefined;
  if (source === undefined || error.source !== undefined) return result;
  const { code, node, index, cause } = error;
  const message = `${error.message} (The element is from ${describeSource(source)}.)`;
  result.error = new MillraceError(code, message, { node, index, cause, source });
  return result;
}
