import { show } from '../../errors.ts';
import { setField } from '../../tensor/structure.ts';
import { valueColumn } from '../../tensor/table/column.ts';
import type { Place, Problem, Records } from '../reading/format.ts';
import type { Archive, Member } from './archive.ts';
import { KEY_FIELD, type MemberName } from './names.ts';

export interface SamplePlace extends Place {
  /** The members with this key that follow are the rest of a sample that has failed. */
  readonly failedKey?: string;
}

/** Empty files weigh nothing against `maxRecordBytes`. */
const MAX_FIELDS = 100_000;

interface Sample {
  readonly key: string;
  readonly start: number;
  readonly element: Record<string, unknown>;
  fields: number;
  bytes: number;
}

/** A sample is known to be whole only once another key, or the end blocks, are seen after it. */
export async function readSamples(
  archive: Archive,
  from: SamplePlace,
  stop: number,
  maxRecordBytes: number,
): Promise<Records<SamplePlace>> {
  const samples: Sample[] = [];
  const upTo = (next: SamplePlace): Records<SamplePlace> => ({
    column: valueColumn(samples.map(({ element }) => element)),
    offsets: Int32Array.from(samples, ({ start }) => start - from.offset),
    next,
  });
  let open: Sample | undefined;
  let offset = from.offset;
  try {
    for (let member; (member = await archive.memberAt(offset)); offset = member.end) {
      const { name } = member;
      if (name === undefined || (open === undefined && name.key === from.failedKey)) continue;
      if (name.key !== open?.key) {
        if (open !== undefined) samples.push(open);
        if (offset >= stop) return upTo({ offset });
        const element = { [KEY_FIELD]: name.key };
        open = { key: name.key, start: offset, element, fields: 0, bytes: 0 };
      }
      open.fields++;
      open.bytes += member.size;
      const problem = problemOf(open, member, name, maxRecordBytes);
      if (problem !== undefined) {
        // It fails at once, since passing over a huge member may take long, or never succeed.
        const problems = [{ ...problem, row: samples.push(open) - 1 }];
        return { ...upTo({ offset: member.end, failedKey: name.key }), problems };
      }
      setField(open.element, name.field, await archive.contentOf(member));
    }
    if (open !== undefined) samples.push(open);
    open = undefined;
    await archive.checkTrailer(offset);
    return { ...upTo({ offset }), isLast: true };
  } catch (error) {
    if (samples.length === 0) throw error;
    return upTo({ offset: open?.start ?? offset });
  }
}

function problemOf(
  { element, fields, bytes }: Sample,
  { isNameExact }: Member,
  { key, field }: MemberName,
  maxRecordBytes: number,
): Omit<Problem, 'row'> | undefined {
  const fail = (code: Problem['code'], problem: string) => ({
    code,
    message: `the sample ${show(key)} ${problem}`,
  });
  if (!isNameExact) return fail('ERR_DATA_LOSS', 'has a file whose name is not UTF-8.');
  if (Object.hasOwn(element, field)) {
    return fail('ERR_DATA_LOSS', `has the field ${show(field)} twice.`);
  }
  if (bytes > maxRecordBytes) {
    return fail('ERR_LIMIT', `has more than ${maxRecordBytes} bytes. Raise maxRecordBytes.`);
  }
  return fields > MAX_FIELDS ? fail('ERR_LIMIT', `has more than ${MAX_FIELDS} files.`) : undefined;
}
