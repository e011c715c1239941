/** A moment in a `Trail`. It keeps alive what was added after it, and nothing from before. */
export interface TrailLink<Entry> {
  entry?: Entry;
  next?: TrailLink<Entry>;
}

/** A log that forgets by itself whatever no mark can ask for any more. */
export class Trail<Entry> {
  now: TrailLink<Entry> = {};

  add(entry: Entry): void {
    const link = this.now;
    link.entry = entry;
    this.now = link.next = {};
  }
}

export function entriesSince<Entry>(start: TrailLink<Entry>): Entry[] {
  const entries: Entry[] = [];
  for (let link = start; link.next !== undefined; link = link.next)
    entries.push(link.entry as Entry);
  return entries;
}
