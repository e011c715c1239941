import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { DataType } from '@uwdata/flechette';
import { show } from '../../errors.ts';
import { recordColumn, valueColumn } from '../../tensor/table/column.ts';
import { damaged, decoding } from '../columnar/limits.ts';
import { problemsIn } from '../columnar/problems.ts';
import { Recent } from '../columnar/recent.ts';
import { select, type ColumnarOptions, type Selected } from '../columnar/selection.ts';
import type { Contents } from '../reading/contents.ts';
import type { OpenFile, Preface, Records } from '../reading/format.ts';
import { readBatch } from './batch.ts';
import { Converter } from './converter.ts';
import {
  bytesOf,
  dictionariesIn,
  offsetsOf,
  readDictionaries,
  withMessage,
  type Dictionaries,
  type DictionaryTypes,
} from './dictionaries.ts';
import type { ArrowLayout, ArrowPlace } from './format.ts';
import { readMessage, type Message } from './message.ts';
import { checkEnding, readOutline, walk, type Outline } from './outline.ts';

type ArrowFile = OpenFile<ColumnarOptions, ArrowLayout>;

/** How the chosen columns of a file are read. */
interface Plan extends Outline {
  readonly types: readonly DataType[];
  readonly selected: readonly Selected[];
  readonly dictionaryTypes: DictionaryTypes;
  /** What follows each batch that a footer lists. */
  readonly successors: ReadonlyMap<number, number | undefined> | undefined;
}

interface Kept {
  readonly offsets: readonly number[];
  readonly dictionaries: Dictionaries;
}

// These only save work: a place gives the same records on a thread that has neither.
const plans = new Recent<Plan>(256);
const kept = new Recent<Kept>(32 * 1024 * 1024, 30_000);
/** So that tiny dictionaries do not pile up. */
const LEAST_WEIGHT = 64 * 1024;

export async function openArrow(
  contents: Contents,
  options: ColumnarOptions,
): Promise<Preface<ArrowLayout, ArrowPlace>> {
  const id = randomUUID();
  const plan = await planOf({ contents, options, layout: { id } });
  // A request for each message would hold up the first record.
  const canWalk = contents.size !== undefined && !contents.isRemote;
  const blocks = plan.blocks ?? (canWalk ? await walk(contents, plan.start) : undefined);
  if (blocks === undefined) return { layout: { id }, start: { offset: plan.start } };
  const [offset = plan.start, ...boundaries] = blocks.batches;
  return { layout: { id, dictionaries: blocks.dictionaries }, start: { offset }, boundaries };
}

async function planOf({ contents, options, layout }: ArrowFile): Promise<Plan> {
  const known = plans.get(layout.id);
  if (known !== undefined) return known;
  const outline = await readOutline(contents);
  const names = outline.fields.map(({ name }) => name ?? '');
  const types = outline.fields.map(({ type }) => type);
  const selected = select(names, options.columns);
  const batches = outline.blocks?.batches;
  return plans.set(layout.id, {
    ...outline,
    types,
    selected,
    dictionaryTypes: new Map(selected.flatMap(({ index }) => dictionariesIn(types[index]))),
    successors: batches && new Map(batches.map((offset, i) => [offset, batches[i + 1]])),
  });
}

/** Reads one message. */
export async function readRecords(file: ArrowFile, from: ArrowPlace): Promise<Records<ArrowPlace>> {
  const { contents, layout } = file;
  const plan = await planOf(file);
  const nothing = { column: valueColumn([]), next: from };
  // A footer lists every batch, so any later place is the end of the last.
  if (plan.blocks && from.offset > (plan.blocks.batches.at(-1) ?? -1)) {
    return { ...nothing, isLast: true };
  }
  const dictionaries = await dictionariesAt(file, plan, from);
  const message = await readMessage(contents, from.offset);
  if (message.kind === 'records') {
    const records = await recordsOf(file, plan, message, dictionaries);
    const offset = plan.successors ? plan.successors.get(from.offset) : message.end;
    const next = { ...from, offset: offset ?? message.end };
    return { ...records, next, isLast: offset === undefined };
  }
  if (plan.successors || message.kind === 'schema') throw damaged('a message is out of place');
  if (message.kind === 'end') {
    await checkEnding(contents, plan, message.end);
    return { ...nothing, isLast: true };
  }
  const changed = await withMessage(contents, plan.dictionaryTypes, dictionaries, message);
  const offsets = offsetsOf(changed);
  keep(layout, offsets, changed);
  return { ...nothing, next: { offset: message.end, dictionaries: offsets } };
}

async function dictionariesAt({ contents, layout }: ArrowFile, plan: Plan, place: ArrowPlace) {
  const offsets = place.dictionaries ?? layout.dictionaries ?? [];
  const last = kept.get(layout.id);
  if (last !== undefined && isDeepStrictEqual(last.offsets, offsets)) return last.dictionaries;
  const dictionaries = await readDictionaries(contents, plan.dictionaryTypes, offsets);
  keep(layout, offsets, dictionaries);
  return dictionaries;
}

function keep({ id }: ArrowLayout, offsets: readonly number[], dictionaries: Dictionaries): void {
  if (dictionaries.size === 0) return;
  kept.set(id, { offsets, dictionaries }, Math.max(LEAST_WEIGHT, bytesOf(dictionaries)));
}

async function recordsOf(
  { contents, options }: ArrowFile,
  { types, selected }: Plan,
  message: Message,
  dictionaries: Dictionaries,
): Promise<Omit<Records, 'next'>> {
  const wanted = selected.map(({ index }) => index);
  const names = selected.map(({ name }) => name);
  const batch = await readBatch(contents, message, message.header, types, wanted);
  const converter = new Converter((id) => dictionaries.get(id)?.values, batch.bytes);
  const fields = batch.columns.map((stored, i) =>
    decoding(`the column ${show(names[i])}`, () => converter.convert(stored)),
  );
  // With no columns there is nothing to bear out a count of rows.
  const column = recordColumn(fields.length > 0 ? batch.length : 0, names, fields);
  return { column, problems: problemsIn(column, batch.bytes + bytesOf(dictionaries), options) };
}
