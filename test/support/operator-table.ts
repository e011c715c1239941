import test, { type ExecutionContext } from 'ava';
import { MillraceError, type Cardinality, type Dataset, type ErrorCode } from '../../src/index.ts';
import { formatSpec } from '../../src/tensor/spec.ts';
import { copyOf, hasClosure } from './operator-copy.ts';
import { leaks } from './operator-leaks.ts';
import { conforms } from './operator-spec.ts';
import { readSome } from './resume.ts';

type Build = (t: ExecutionContext) => Dataset<unknown>;

interface Refused {
  readonly build: Build;
  /** The message of the error that building throws. */
  readonly throws: RegExp;
  readonly code?: ErrorCode;
}

interface Runs {
  readonly build: Build;
  /** All the elements, or those before the failure, or the first few if there is no end. */
  readonly yields: readonly unknown[];
  /** As `formatSpec` spells it. Defaults to 'unknown', and so does `cardinality`. */
  readonly spec?: string;
  readonly cardinality?: Cardinality;
  /** The last operator, where that is not the one under test. */
  readonly op?: string;
  /** The name that the operator was given. */
  readonly named?: string;
  /** The failure that follows `yields`. The code defaults to 'ERR_INVALID_ARGUMENT'. */
  readonly fails?: { readonly code?: ErrorCode; readonly message: RegExp };
  /** What follows the failure when it is ignored. */
  readonly thenYields?: readonly unknown[];
  /** How `serialize` refuses the row's data. */
  readonly unstorable?: RegExp;
}

const THREADS = [0, 2];

/**
 * Checks each row for its output, spec, cardinality, names and count, for a resume from every
 * position under another thread count, for a serialization round trip, and for leaks after an early
 * close. A row that fails is also run with `ignoreErrors`.
 */
export function testOperator(op: string, rows: Readonly<Record<string, Refused | Runs>>): void {
  for (const [title, row] of Object.entries(rows)) {
    // Leaks are counted for the whole process.
    test.serial(`${op} ${title}`, async (t) => {
      if ('throws' in row) {
        const code = row.code ?? 'ERR_INVALID_ARGUMENT';
        t.throws(() => row.build(t), { instanceOf: MillraceError, code, message: row.throws });
        return;
      }
      await checkDescription(t, row, row.op ?? op);
      await checkCount(t, row);
      await checkRoundTrip(t, row, row.op ?? op);
      for (const threads of THREADS) {
        await checkResume(t, row, threads);
        if (row.fails) await checkResume(t, ignoringErrors(row), threads);
        await checkEarlyClose(t, row, threads);
      }
    });
  }
}

function ignoringErrors({ build, yields, thenYields = [] }: Runs): Runs {
  return { build: (t) => build(t).ignoreErrors(), yields: [...yields, ...thenYields] };
}

async function checkDescription(t: ExecutionContext, row: Runs, op: string) {
  const dataset = row.build(t);
  t.is(dataset.op, op);
  t.regex(dataset.name, new RegExp(`^${row.named ?? `${op} #\\d+`}$`));
  t.is(formatSpec(dataset.elementSpec), row.spec ?? 'unknown');
  t.is(dataset.cardinality, row.cardinality ?? 'unknown');
  for (const element of row.yields) t.true(conforms(element, dataset.elementSpec), 'conforms');
  const iterator = dataset.iterator();
  t.deepEqual(iterator.elementSpec, dataset.elementSpec);
  t.is(iterator.prefix, `Iterator::${op}`);
  await iterator.return();
}

async function checkCount(t: ExecutionContext, row: Runs) {
  const { build, yields, cardinality } = row.fails ? ignoringErrors(row) : row;
  t.is(await build(t).count(), cardinality === Infinity ? Infinity : yields.length, 'count()');
}

/** Reads what the row expects from `start` on, and gives a checkpoint for every position. */
async function readFrom(
  t: ExecutionContext,
  row: Runs,
  start: number,
  options: { threads: number; restore?: Uint8Array },
) {
  const where = `from ${start} on ${options.threads} threads`;
  const iterator = row.build(t).iterator(options);
  // Otherwise one failed row would show as a leak in all later ones.
  t.teardown(() => iterator[Symbol.asyncDispose]());
  t.is(iterator.position, start, where);
  const checkpoints = [iterator.save()];
  const elements = [];
  for (let position = start; position < row.yields.length; position++) {
    elements.push(...(await readSome(iterator, 1)));
    checkpoints.push(iterator.save());
  }
  t.deepEqual(elements, row.yields.slice(start), where);
  if (row.fails) {
    const expected = { instanceOf: MillraceError, code: 'ERR_INVALID_ARGUMENT', ...row.fails };
    await t.throwsAsync(iterator.next(), expected, where);
  }
  if (row.cardinality === Infinity) await iterator.return();
  else t.deepEqual(await iterator.next(), { done: true, value: undefined }, where);
  return [...checkpoints, iterator.save()];
}

async function checkResume(t: ExecutionContext, row: Runs, threads: number) {
  const checkpoints = await readFrom(t, row, 0, { threads });
  const other = THREADS.find((count) => count !== threads)!;
  for (const [position, restore] of checkpoints.entries()) {
    await readFrom(t, row, Math.min(position, row.yields.length), { threads: other, restore });
  }
  if (row.fails) {
    const restore = checkpoints.at(-1);
    await readFrom(t, ignoringErrors(row), row.yields.length, { threads: other, restore });
  }
}

/** A copy is described alike, gives the same, and takes a checkpoint of the original. */
async function checkRoundTrip(t: ExecutionContext, row: Runs, op: string) {
  const original = row.build(t);
  if (row.unstorable) return void t.throws(() => original.serialize(), { message: row.unstorable });
  if (hasClosure(original)) t.throws(() => original.serialize(), { message: /is a closure/ });
  const copied = { ...row, build: () => copyOf(row.build(t)) };
  await checkDescription(t, copied, op);
  await readFrom(t, copied, 0, { threads: 0 });
  const middle = Math.ceil(row.yields.length / 2);
  const iterator = original.iterator({ threads: 0 });
  await readSome(iterator, middle);
  const restore = iterator.save();
  await iterator.return();
  await readFrom(t, copied, middle, { threads: 2, restore });
}

async function checkEarlyClose(t: ExecutionContext, row: Runs, threads: number) {
  const iterator = row.build(t).iterator({ threads });
  await readSome(iterator, Math.min(1, row.yields.length));
  await iterator.return();
  t.deepEqual(await leaks(), []);
}
