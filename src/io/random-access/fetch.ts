import { MillraceError, type ErrorSource } from '../../errors.ts';
import { fileError } from '../../file-error.ts';
import { isFailure, type Failure } from '../../graph/chunk.ts';
import type { Channel } from '../../graph/operator.ts';
import { firstAbove } from '../../search.ts';
import { Row } from '../../tensor/table/row.ts';
import { tableOf } from '../../tensor/table/table.ts';
import type { Catalog } from './catalog.ts';
import { planErrands } from './errands.ts';
import { sourceIn } from './file-index.ts';
import type { Picked, PickRequest } from './picking.ts';

export type Fetched = Row | MillraceError;

/** The elements with these numbers. They are read in the files' order, so neighbours share a read. */
export async function fetchElements(
  catalog: Catalog,
  channel: Channel,
  numbers: readonly number[],
): Promise<Fetched[]> {
  const failures = numbers.map((number) => failureAt(catalog, number));
  const records = Float64Array.from(numbers.filter((_, i) => !failures[i])).sort();
  const answers = await Promise.all(
    planErrands(catalog, records).map(async ({ start, end, files }) => {
      const answer = await channel.call({ files } satisfies PickRequest);
      return elementsOf(catalog, records.subarray(start, end), answer as Picked | Failure);
    }),
  );
  const found = answers.flat();
  return numbers.map((number, i) => failures[i]?.error ?? found[firstAbove(records, number) - 1]);
}

function failureAt({ files, firsts }: Catalog, number: number): Failure | undefined {
  const file = firstAbove(firsts, number) - 1;
  const { length, failure } = files[file].index;
  return number - firsts[file] === length ? failure : undefined;
}

function sourceAt({ files, firsts }: Catalog, number: number): ErrorSource {
  const file = firstAbove(firsts, number) - 1;
  return sourceIn(files[file].path, files[file].index, number - firsts[file]);
}

function elementsOf(catalog: Catalog, records: Float64Array, answer: Picked | Failure): Fetched[] {
  if (isFailure(answer)) {
    return Array.from(records, (number) => fileError(answer.error, sourceAt(catalog, number)));
  }
  const { column, problems } = answer;
  const good: number[] = [];
  const table = tableOf(column, (row) => sourceAt(catalog, good[row]));
  const elements: Fetched[] = [];
  for (const number of records) {
    const problem = problems.at(elements.length - good.length);
    if (problem?.row !== elements.length) elements.push(new Row(table, good.push(number) - 1));
    else {
      const error = new MillraceError(problem.code, problem.message);
      elements.push(fileError(error, sourceAt(catalog, number)));
    }
  }
  return elements;
}
