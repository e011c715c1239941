import { statSync } from 'node:fs';
import { ByteTable } from '../byte-table.ts';
import { readVocabulary } from './vocabulary.ts';

/** A list of tokens travels as one text with a line for each, which is far cheaper to send. */
export type Settings = { buckets: number } | { path: string } | { lines: string };

export interface Numbering {
  /** Undefined if tokens are hashed. */
  readonly table: ByteTable | undefined;
  /** The number of buckets, or of tokens in the table. */
  readonly size: number;
}

const ofTokens = (tokens: string[]): Numbering => ({
  table: new ByteTable(tokens),
  size: tokens.length,
});

/** Gives the numbering for a run, which has a copy of the settings that is its own. */
export function loadNumbering(settings: Settings): (run: Settings) => Numbering {
  if ('path' in settings) return following(settings.path);
  const numbering =
    'lines' in settings
      ? ofTokens(settings.lines.split('\n'))
      : { table: undefined, size: settings.buckets };
  return () => numbering;
}

/** A thread outlives its runs, so each run looks whether the file has been edited. */
function following(path: string): (run: Settings) => Numbering {
  const changedAt = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ctimeMs;
  const load = () => ({ numbering: ofTokens(readVocabulary(path)), changedAt: changedAt() });
  const byRun = new WeakMap<Settings, Numbering>();
  let latest = load();
  return (run) => {
    const known = byRun.get(run);
    if (known !== undefined) return known;
    if (latest.changedAt !== changedAt()) latest = load();
    byRun.set(run, latest.numbering);
    return latest.numbering;
  };
}
