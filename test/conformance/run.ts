import test from 'ava';
import { MillraceError } from '../../src/index.ts';
import { readSaving } from '../support/resume.ts';
import { build, cardinalityOf, cases, decode, plain } from './corpus.ts';

/** Runs each case on every thread count, and resumes each position from the saves of all of them. */
const isThorough = process.env.CONFORMANCE_THOROUGH !== undefined;

/** Runs every recorded case here and in the pool, and resumes it from every position. */
export function testCorpus(functions: object): void {
  for (const [number, each] of cases.entries()) {
    const counts = isThorough ? [0, 1, 2] : [0, 1 + (number % 2)];
    const create = () => build(each.pipeline, functions);
    test.serial(each.id, async (t) => {
      for (const [turn, threads] of counts.entries()) {
        if (each.error !== undefined) {
          const error = await t.throwsAsync(async () => create().toArray({ threads }), {
            instanceOf: MillraceError,
          });
          t.is(
            error.code,
            error.cause instanceof RangeError ? 'ERR_KERNEL' : 'ERR_INVALID_ARGUMENT',
          );
          continue;
        }
        const dataset = create();
        t.is(dataset.cardinality, cardinalityOf(each));
        if (each.elements === undefined) continue;
        const passes = decode(each.passes ?? [each.elements]) as unknown[][];
        for (const [epoch, expected] of passes.entries()) {
          const { elements, checkpoints } = await readSaving(dataset, { threads });
          t.deepEqual(plain(elements), expected);
          for (const [position, restore] of checkpoints.entries()) {
            if (!isThorough && position % counts.length !== turn) continue;
            const fresh = create();
            const options = {
              threads: counts[Math.floor(position / counts.length) % counts.length],
            };
            t.deepEqual(
              plain(await fresh.toArray({ ...options, restore })),
              expected.slice(position),
              `from ${position}`,
            );
            if (epoch + 1 === passes.length) continue;
            t.deepEqual(plain(await fresh.toArray(options)), passes[epoch + 1]);
          }
        }
      }
    });
  }
}
